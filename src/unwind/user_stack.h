/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_UNWIND_USER_STACK_H
#define PMUTAP_UNWIND_USER_STACK_H

#include "unwind/arch.h"

/*
 * The current task's user stack, as far as it is in memory.  Safe in an NMI.
 * The copy returns the number of bytes that it could read.
 */
void pmutap_user_walk(struct pmutap_walk *walk, struct pt_regs *regs);
size_t pmutap_user_copy(void *to, u64 from, size_t size);

/* A task's user side, read beforehand and good for as long as the task stays put. */
struct pmutap_snapshot {
	struct pt_regs regs;
	enum pmutap_cut cut;
	u32 nr_frames;
	u32 stack_bytes;
	u64 data[];		/* the frames, then the stack */
};

/*
 * Sleeps.  It reads pages in only if @may_fault, which is for the task itself
 * to ask.  Returns NULL if memory is short; free the result with kvfree().
 */
struct pmutap_snapshot *pmutap_snapshot_take(struct task_struct *task, struct pt_regs *regs,
					     unsigned int max_frames, size_t stack_bytes,
					     bool may_fault);

#endif /* PMUTAP_UNWIND_USER_STACK_H */
