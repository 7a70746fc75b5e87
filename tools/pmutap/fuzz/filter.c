// SPDX-License-Identifier: GPL-2.0-only
/* Parse any bytes as the expression of `record --filter`. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "bpf/expression.h"
#include "fuzz/fuzz.h"
#include "util/alloc.h"

static void check_span(struct span span, const char *text)
{
	assert(span.start + span.length <= strlen(text));
}

/* Every jump leads forward, to a rule that exists or to a verdict. */
static void check_rules(const struct expression *expression, const char *text)
{
	const struct rules *rules = &expression->rules;

	assert(rules->count && rules->count <= MAX_RULES);
	for (__u32 i = 0; i < rules->count; i++) {
		check_span(expression->value[i], text);
		for (int holds = 0; holds < 2; holds++) {
			__u32 next = rules->rule[i].next[holds];

			assert(next == RULE_KEEP || next == RULE_DROP ||
			       (next > i && next < rules->count));
		}
	}
}

static void check_error(const struct expression *expression, const char *text)
{
	char *lines = expression_mark(text, expression->error_at);

	check_span(expression->error_at, text);
	assert(expression->error && !strchr(lines, '\033'));
	assert(strchr(lines, '\n') == strrchr(lines, '\n') && lines[strlen(lines) - 1] == '^');
	free(lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = xstrndup((const char *)data, size);
	struct expression expression;

	if (expression_parse(&expression, text))
		check_rules(&expression, text);
	else
		check_error(&expression, text);
	free(text);
	return 0;
}
