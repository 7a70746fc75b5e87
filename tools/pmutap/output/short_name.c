// SPDX-License-Identifier: GPL-2.0-only
/* The arguments of C++ templates can put a method's own name hundreds of columns to the right. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "output/short_name.h"
#include "util/alloc.h"
#include "util/dict.h"

#define LONGEST_KEPT	80
#define OPERATOR	"operator"
#define ELIDED		"<...>"

static bool in_identifier(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static size_t sign_length(const char *at)
{
	static const char * const signs[] = { "<=>", "<<", ">>", "<", ">" };

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (!strncmp(at, signs[i], strlen(signs[i])))
			return strlen(signs[i]);
	return 0;
}

/* The length of the word or sign at @at.  The brackets in an operator's name are part of it. */
static size_t token_length(const char *at)
{
	size_t length = 0;

	while (in_identifier(at[length]))
		length++;
	if (length == strlen(OPERATOR) && !strncmp(at, OPERATOR, length))
		length += sign_length(at + length);
	return length ?: strncmp(at, "->", 2) ? 1 : 2;
}

/* What follows the list that opens at @at, or NULL if it never closes. */
static const char *after_arguments(const char *at)
{
	for (size_t depth = 0; *at; at += token_length(at)) {
		depth += *at == '<';
		if (*at == '>' && !--depth)
			return at + 1;
	}
	return NULL;
}

const char *short_name(const char *name)
{
	const char *at = name, *rest;
	char *text, *out;

	if (strlen(name) <= LONGEST_KEPT)
		return intern(name);
	out = xstrdup(name);
	text = out;
	while (*at) {
		size_t length = token_length(at);

		/* Rust's <T as Trait> and Python's <module> follow no name, and are not arguments. */
		if (*at == '<' && at > name && !strchr(":.", at[-1])) {
			rest = after_arguments(at);
			length = rest ? (size_t)(rest - at) : strlen(at);
			if (rest && length > strlen(ELIDED)) {
				out = stpcpy(out, ELIDED);
				at = rest;
				continue;
			}
		}
		out = mempcpy(out, at, length);
		at += length;
	}
	*out = '\0';
	name = intern(text);
	free(text);
	return name;
}

/* What compilers append after a dot, for parts and copies of a function; and a file's ending. */
static bool is_suffix(const char *word)
{
	static const char * const suffixes[] = {
		"cold", "part", "isra", "constprop", "lto_priv", "llvm", "localalias", "abi0", "so", "func",
	};
	size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz_");

	if (isdigit((unsigned char)*word))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (!strncmp(word, suffixes[i], strlen(suffixes[i])) && length <= strlen(suffixes[i]) &&
		    !isupper((unsigned char)word[length]))
			return true;
	return false;
}

/* Parameters, or a note such as the function's file, as against Go's "(*T)." and the like. */
static bool ends_names(const char *at, const char *own)
{
	if (*at == ' ')
		return !in_identifier(at[1]) || !strncmp(at + 1, "node:", 5) || !strncmp(at + 1, "file:", 5);
	return (*at == '(' && at != own) || *at == '+' || *at == '@';
}

const char *own_name(const char *name)
{
	const char *own = name;
	size_t depth = 0;

	for (const char *at = name; *at && (depth || !ends_names(at, own)); at += token_length(at)) {
		if (!depth && !strncmp(at, OPERATOR, strlen(OPERATOR)))
			break;
		if (strchr("<([{", *at))
			depth++;
		else if (strchr(">)]}", *at))
			depth -= !!depth;
		else if (!depth && at[1] && (strchr(": /", *at) || (*at == '.' && !is_suffix(at + 1))))
			own = at + 1;
	}
	return own;
}
