/* SPDX-License-Identifier: GPL-2.0-only */
/* The walker of <pmutap/walker.h>, on a 64-bit task's own memory and a session's tables. */
#ifndef PMUTAP_UNWIND_TABLE_WALK_H
#define PMUTAP_UNWIND_TABLE_WALK_H

#include "unwind/arch.h"

/* Reads @size bytes of a task's memory, and returns how many it could. */
typedef size_t pmutap_read_fn(void *source, void *to, u64 from, size_t size);

/**
 * struct pmutap_walker - how one event walks user stacks
 * @tables: its session's; NULL to follow frame pointers alone
 * @id: the same for events whose walks give the same result; zero without @tables
 * @anywhere: the opener may read the task's memory, so PMUTAP_TABLE_REACH does not apply
 * @restricted: the opener has no privilege
 * @copies: stop at a missing table, rather than go on by frame pointers
 * @python: read Python's frames too; only with @anywhere
 */
struct pmutap_walker {
	struct pmutap_tables *tables;
	u64 id;
	bool anywhere;
	bool restricted;
	bool copies;
	bool python;
};

/*
 * If a walk @copies and ends in PMUTAP_CUT_TABLE, these fill in @rest, with the size that
 * the copy should have.  The first is for the current task and its CPU's owner, and is safe
 * in an NMI.  The second may sleep.
 */
void pmutap_table_walk(struct pmutap_walk *walk, const struct pmutap_walker *walker,
		       struct pt_regs *regs, struct pmutap_stack_copy *rest);
void pmutap_table_walk_slowly(struct pmutap_walk *walk, const struct pmutap_walker *walker,
			      struct pt_regs *regs, struct pmutap_stack_copy *rest,
			      struct task_struct *task, struct mm_struct *mm, pmutap_read_fn *read,
			      void *source);

#endif /* PMUTAP_UNWIND_TABLE_WALK_H */
