/* SPDX-License-Identifier: GPL-2.0-only */
/* Printing text that others chose, such as the names of symbols, threads and files; and numbers. */
#ifndef PMUTAP_UTIL_TEXT_H
#define PMUTAP_UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* The same for any of @prefixes, which end with NULL. */
static inline bool has_prefix(const char *text, const char * const *prefixes)
{
	while (*prefixes && !starts_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

/* Bytes in the well-formed UTF-8 character at @text, or 0 if it is not one. */
size_t utf8_decode(const char *text, uint32_t *code);

/*
 * Copy @text so that a terminal only prints it: control characters, marks that
 * reorder text and bytes that are not UTF-8 become \xNN.  What does not fit is
 * cut between characters.  Returns @buffer.
 */
char *text_escape(char *buffer, size_t size, const char *text);
/* Write @text, escaped in the same way and however long it is, to @out. */
void text_put(FILE *out, const char *text);
/* A JSON string with its quotes; bytes that are not UTF-8 become U+FFFD. */
void text_put_json(FILE *out, const char *text);

struct short_text {
	char text[32];
};

/* Each result lasts to the end of the statement: printf("%s", format_size(n).text). */
struct short_text format_count(uint64_t count);		/* 1,234,567 */
struct short_text format_size(uint64_t bytes);		/* 1.2 MiB */

#endif
