/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a task's user stack: its call chain, and a copy of its bytes. */
#ifndef PMUTAP_UNWIND_USER_STACK_H
#define PMUTAP_UNWIND_USER_STACK_H

#include "unwind/arch.h"

/*
 * These read the current task's stack as far as it is in memory, and are safe in an
 * NMI.  The second returns the number of bytes that it could read.
 */
void pmutap_user_walk(struct pmutap_walk *walk, struct pt_regs *regs);
size_t pmutap_user_copy(void *to, u64 from, size_t size);

/* A task's user registers and stack, read ahead of a sample.  Valid until the task runs on. */
struct pmutap_snapshot {
	struct pt_regs regs;
	enum pmutap_cut cut;
	u32 nr_frames;
	u32 stack_bytes;
	u64 data[];		/* the frames, then the stack */
};

/*
 * Sleeps.  With @may_fault it faults absent pages in, and then @task must be current.
 * Returns NULL if memory is short; free the result with kvfree().
 */
struct pmutap_snapshot *pmutap_snapshot_take(struct task_struct *task, struct pt_regs *regs,
					     unsigned int max_frames, size_t stack_bytes,
					     bool may_fault);

#endif /* PMUTAP_UNWIND_USER_STACK_H */
