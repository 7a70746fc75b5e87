// SPDX-License-Identifier: GPL-2.0-only
/*
 * Go keeps frame pointers, but not in leaves or prologues.  Its runtime's own table gives the size
 * of the frame at every instruction.
 */
#include "symbols/go_table.h"
#include "unwind/sources.h"

static struct pmutap_rule rule_for_frame(uint32_t size)
{
	struct pmutap_rule rule = { .kind = PMUTAP_RULE_UNKNOWN };

	if (size >= PMUTAP_MAX_FRAME)
		return rule;
	rule = frameless_rule(size);
	/* On arm64 the return address is at the bottom of the frame. */
	return size ? with_frame_record(rule, PMUTAP_ON_ARM64 ? -size - 8 : -16) : rule;
}

/* These put their goroutine aside, and it may be running elsewhere before they end. */
static bool leaves_goroutine(const char *name)
{
	return !strcmp(name, "runtime.mcall") || !strcmp(name, "runtime.morestack");
}

static void add_go_function(struct draft *draft, const struct go_table *table,
			    const struct go_function *function, size_t *allowance)
{
	struct go_sequence sizes = go_sequence_of(table, function, function->frame_sizes);
	struct pmutap_rule rule = { PMUTAP_RULE_FRAME_POINTER, PMUTAP_RULE_SWITCHES };

	if (function->flags & GO_TOP_OF_STACK || leaves_goroutine(function->name)) {
		draft_add(draft, LAYER_KNOWN, function->start, function->end,
			  &(struct pmutap_rule){ .kind = PMUTAP_RULE_OUTERMOST });
	} else if (function->flags & GO_WRITES_SP) {
		draft_add(draft, LAYER_KNOWN, function->start, function->end, &rule);
	} else {
		for (; *allowance && go_sequence_next(&sizes); --*allowance) {
			rule = rule_for_frame(sizes.value);
			draft_add(draft, LAYER_KNOWN, sizes.start, sizes.end, &rule);
		}
	}
}

void add_go_functions(struct draft *draft)
{
	struct go_function function;
	struct go_table table;
	size_t allowance;

	go_table_open(&table, draft->elf);
	/* Functions could share one long sequence.  Together they may read only so much. */
	allowance = table.all.left;
	for (uint64_t i = 0; i < table.header.nr_functions; i++)
		if (go_function_at(&table, i, &function))
			add_go_function(draft, &table, &function, &allowance);
}
