/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_WAIT_SAVED_STACKS_H
#define PMUTAP_WAIT_SAVED_STACKS_H

#include "wall/off_cpu.h"

/* How much of a user stack is asked for. */
struct pmutap_depth {
	unsigned int frames;
	unsigned int bytes;
};

/* A waiting thread's stacks.  One allocation: the user snapshot follows the kernel frames. */
struct pmutap_saved_stacks {
	u64 since;			/* names the wait that they belong to */
	struct pmutap_depth depth;	/* enough for every event that has scanned it */
	size_t charged;
	struct pmutap_wait_stacks stacks;
	u64 frames[];
};

/* What @event wants of a waiting thread, and may have at present. */
struct pmutap_depth pmutap_saved_stacks_depth(const struct pmutap_event *event);

/*
 * Keeps, at the expense of @event, @nr_kernel frames of @kernel and @depth of
 * @task's user stack; @regs is NULL if it has none.  NULL if memory is short.
 */
struct pmutap_saved_stacks *pmutap_saved_stacks_create(const struct pmutap_event *event,
						       struct pmutap_depth depth,
						       struct task_struct *task, struct pt_regs *regs,
						       const u64 *kernel, unsigned int nr_kernel);
/* Takes NULL too.  For a task or an RCU callback. */
void pmutap_saved_stacks_free(struct pmutap_saved_stacks *saved);

#endif /* PMUTAP_WAIT_SAVED_STACKS_H */
