/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's walker, on a copy of a stack. */
#ifndef PMUTAP_UNWIND_COPY_WALK_H
#define PMUTAP_UNWIND_COPY_WALK_H

#include <pmutap/walker.h>

#include "perfdata/sample.h"

struct copied_stack {
	struct pmutap_stack_copy frame;
	uint64_t pc;
	const void *bytes;
};

/* The rule for the code at @pc, or NULL to stop there with PMUTAP_CUT_TABLE. */
typedef const struct pmutap_rule *rule_fn(void *context, uint64_t pc);

/* Take the registers and the stack of a --call-graph dwarf sample.  False if it has none to use. */
bool copied_stack_of(struct copied_stack *stack, const struct sample *sample);
/* Add the callers of the frame at @stack->pc.  PMUTAP_CUT_REACH means: beyond the copy. */
void copy_walk(const struct copied_stack *stack, rule_fn *find, void *context,
	       struct pmutap_walk *walk);

#endif
