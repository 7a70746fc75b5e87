// SPDX-License-Identifier: GPL-2.0-only
/*
 * A recursive-descent parser that emits one rule for each test, in the order in which the
 * tests are written.  Each rule has two jumps, for false and for true.  After a part of the
 * expression is parsed, some of its jumps have no target yet: those to take if the whole
 * part is false, and those if it is true.  The operator around the part either points them
 * at the next rule, or passes them on to the operator around itself.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "bpf/expression.h"
#include "util/alloc.h"
#include "util/text.h"

#define MAX_NESTING	64
#define MAX_NUMBER	INT32_MAX
#define BLANKS		" \t\r\n"
#define SIGNS		"()!&|=<>~\"'"

struct parser {
	struct expression *out;
	const char *text;
	struct span token;	/* the next one; empty at the end */
	unsigned int nesting;
};

/* Bit 2 * N + B stands for next[B] of rule N. */
struct ends {
	uint64_t when[2];
};

_Static_assert(2 * MAX_RULES <= 64, "every jump needs a bit");

enum relation { EQUAL, UNEQUAL, AT_LEAST, LESS, GREATER, AT_MOST, LIKE, UNLIKE, NR_RELATIONS };

/* Each odd relation is the negation of the one before it. */
static const char * const relations[NR_RELATIONS] = {
	"==", "!=", ">=", "<", ">", "<=", "~", "!~",
};

static const char * const fields[] = {
	[FIELD_PID] = "pid", [FIELD_TID] = "tid", [FIELD_CPU] = "cpu",
	[FIELD_USER] = "mode", [FIELD_COMM] = "comm", [FIELD_CGROUP] = "cgroup",
};

static bool reject(struct parser *p, const char *error)
{
	p->out->error = error;
	p->out->error_at = p->token;
	return false;
}

static bool is_quote(char c)
{
	return c == '"' || c == '\'';
}

static size_t token_length(const char *at)
{
	static const char * const pairs[] = { "&&", "||", "==", "!=", "<=", ">=", "!~" };

	if (is_quote(*at)) {
		const char *end = strchr(at + 1, *at);

		return end ? (size_t)(end + 1 - at) : strlen(at);
	}
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (!strncmp(at, pairs[i], 2))
			return 2;
	return *at && strchr(SIGNS, *at) ? 1 : strcspn(at, SIGNS BLANKS);
}

static void advance(struct parser *p)
{
	p->token.start += p->token.length;
	p->token.start += strspn(p->text + p->token.start, BLANKS);
	p->token.length = token_length(p->text + p->token.start);
}

static bool span_is(const struct parser *p, struct span part, const char *word)
{
	return part.length == strlen(word) && !memcmp(p->text + part.start, word, part.length);
}

static bool accept(struct parser *p, const char *word)
{
	if (!span_is(p, p->token, word))
		return false;
	advance(p);
	return true;
}

/* The index of the word that comes next, or -1. */
static int accept_one_of(struct parser *p, const char * const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (accept(p, words[i]))
			return i;
	return -1;
}

static bool peek_value(struct parser *p, struct span *value)
{
	const char *at = p->text + p->token.start;

	*value = p->token;
	if (!is_quote(*at))
		return (*at && !strchr(SIGNS, *at)) || reject(p, "a value is missing");
	if (value->length < 2 || at[value->length - 1] != *at)
		return reject(p, "this quote is never closed");
	value->start++;
	value->length -= 2;
	return true;
}

static bool set_number(struct parser *p, struct rule *rule, enum relation relation,
		       struct span value)
{
	const char *digits = p->text + value.start;
	uint64_t number = 0;

	if (!value.length || strspn(digits, "0123456789") < value.length)
		return reject(p, "expected a whole number");
	for (size_t i = 0; i < value.length; i++) {
		number = number * 10 + digits[i] - '0';
		if (number > MAX_NUMBER)
			return reject(p, "this number is too large");
	}

	rule->low = number + (relation == GREATER);
	rule->high = relation == EQUAL ? number : UINT32_MAX;
	return true;
}

static bool set_mode(struct parser *p, struct rule *rule, struct span value)
{
	rule->field = FIELD_USER;
	rule->low = span_is(p, value, "user");
	rule->high = rule->low;
	return rule->low || span_is(p, value, "kernel") || reject(p, "expected user or kernel");
}

static bool set_name(struct parser *p, struct rule *rule, enum relation relation, struct span value)
{
	const char *name = p->text + value.start;
	bool prefix = relation == LIKE && value.length && name[value.length - 1] == '*';
	size_t length = value.length - prefix;

	if (length >= COMM_SIZE)
		return reject(p, "the kernel keeps only the first 15 bytes of a command name");

	memcpy(rule->name.text, name, length);
	memset(rule->mask.text, 0xff, length + !prefix);
	if (relation == LIKE && strpbrk(rule->name.text, "*?"))
		return reject(p, "the only wildcard is a * at the end");
	return true;
}

static bool set_value(struct parser *p, struct rule *rule, enum relation relation,
		      struct span value)
{
	switch (rule->field) {
	case FIELD_USER:
		return set_mode(p, rule, value);
	case FIELD_COMM:
		return set_name(p, rule, relation, value);
	case FIELD_CGROUP:
		return value.length || reject(p, "expected the path of a cgroup");
	default:
		return set_number(p, rule, relation, value);
	}
}

static bool parse_relation(struct parser *p, enum rule_field field, int *relation)
{
	struct span at = p->token;

	*relation = accept(p, "=") ? EQUAL : accept_one_of(p, relations, NR_RELATIONS);
	if (*relation == EQUAL || *relation == UNEQUAL)
		return true;
	if (*relation >= LIKE ? field == FIELD_COMM : *relation >= 0 && field < FIELD_USER)
		return true;

	p->token = at;
	return reject(p, field < FIELD_USER ? "expected ==, !=, <, <=, > or >=" :
		       field == FIELD_COMM ? "expected ==, !=, ~ or !~" : "expected == or !=");
}

static bool parse_test(struct parser *p, struct ends *ends)
{
	unsigned int index = p->out->rules.count;
	struct rule *rule = p->out->rules.rule + index;
	int relation = EQUAL, field = FIELD_USER;

	if (index == MAX_RULES)
		return reject(p, "an expression can have at most 32 tests");

	if (!span_is(p, p->token, "user") && !span_is(p, p->token, "kernel")) {
		field = accept_one_of(p, fields, ARRAY_SIZE(fields));
		p->out->unknown_field = field < 0 && !strchr(SIGNS, p->text[p->token.start]);
		if (field < 0)
			return reject(p, "expected pid, tid, comm, cgroup, cpu, user or kernel");
		if (!parse_relation(p, field, &relation))
			return false;
	}
	rule->field = field;
	if (!peek_value(p, &p->out->value[index]) ||
	    !set_value(p, rule, relation & ~1, p->out->value[index]))
		return false;
	advance(p);

	ends->when[relation & 1] = 1ULL << (2 * index);
	ends->when[!(relation & 1)] = 2ULL << (2 * index);
	p->out->rules.count++;
	return true;
}

static void tie(struct rules *rules, uint64_t jumps, unsigned int target)
{
	for (unsigned int bit = 0; bit < 2 * rules->count; bit++)
		if (jumps >> bit & 1)
			rules->rule[bit / 2].next[bit % 2] = target;
}

static bool parse_chain(struct parser *p, struct ends *ends, bool conjunction);

static bool parse_operand(struct parser *p, struct ends *ends)
{
	bool negated = false;

	while (accept(p, "!") || accept(p, "not"))
		negated = !negated;

	if (span_is(p, p->token, "(")) {
		if (++p->nesting > MAX_NESTING)
			return reject(p, "parentheses are nested too deeply");
		advance(p);
		if (!parse_chain(p, ends, false))
			return false;
		if (!accept(p, ")"))
			return reject(p, "expected &&, || or )");
		p->nesting--;
	} else if (!parse_test(p, ends)) {
		return false;
	}

	if (negated)
		*ends = (struct ends){ { ends->when[1], ends->when[0] } };
	return true;
}

/* "&&" goes on while its operands are true, and "||" while they are false. */
static bool parse_chain(struct parser *p, struct ends *ends, bool conjunction)
{
	static const char * const operators[2][2] = { { "||", "or" }, { "&&", "and" } };
	uint64_t decided = 0;

	for (;;) {
		if (!(conjunction ? parse_operand(p, ends) : parse_chain(p, ends, true)))
			return false;
		decided |= ends->when[!conjunction];
		if (accept_one_of(p, operators[conjunction], 2) < 0)
			break;
		tie(&p->out->rules, ends->when[conjunction], p->out->rules.count);
	}
	ends->when[!conjunction] = decided;
	return true;
}

bool expression_parse(struct expression *expression, const char *text)
{
	struct parser p = { .out = expression, .text = text };
	struct ends ends;

	memset(expression, 0, sizeof(*expression));
	advance(&p);
	if (!parse_chain(&p, &ends, false))
		return false;
	if (p.token.length)
		return reject(&p, "expected &&, || or the end");

	tie(&expression->rules, ends.when[false], RULE_DROP);
	tie(&expression->rules, ends.when[true], RULE_KEEP);
	return true;
}

/* Append @length bytes of @text to @line as they will be shown, and count the characters. */
static size_t show(char **line, const char *text, size_t length)
{
	char *raw = xstrndup(text, length);
	size_t columns = 0;

	for (char *c = raw; *c; c++)
		if (strchr(BLANKS, *c))
			*c = ' ';
	for (text_escape(*line, 4 * length + 1, raw); **line; ++*line)
		columns += (**line & 0xc0) != 0x80;
	free(raw);
	return columns;
}

char *expression_mark(const char *text, struct span span)
{
	size_t length = strlen(text), end = span.start + span.length;
	/* A byte can take four columns, on each of two lines. */
	char *lines = xcalloc(8, length + 1), *at = lines;
	size_t before = show(&at, text, span.start);
	size_t marked = show(&at, text + span.start, span.length);

	show(&at, text + end, length - end);
	*at++ = '\n';
	memset(at, ' ', before);
	memset(at + before, '^', marked ?: 1);
	return lines;
}
