/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_CORE_PARKED_H
#define PMUTAP_CORE_PARKED_H

#include "core/wall.h"

/* A waiting thread's stacks.  One allocation: the user snapshot follows the kernel frames. */
struct pmutap_parked {
	u64 since;			/* names the wait that they belong to */
	unsigned int max_frames;	/* what was asked of the snapshot */
	unsigned int stack_bytes;
	size_t charged;
	struct pmutap_wait_stacks stacks;
	u64 frames[];
};

/*
 * Keeps @nr_kernel frames of @kernel, and as much of @task's user stack as @event
 * wants and may have; @regs is NULL if it has none.  NULL if memory is short.
 */
struct pmutap_parked *pmutap_parked_create(const struct pmutap_event *event,
					   struct task_struct *task, struct pt_regs *regs,
					   const u64 *kernel, unsigned int nr_kernel);
/* Takes NULL too.  For a task or an RCU callback. */
void pmutap_parked_free(struct pmutap_parked *parked);

#endif /* PMUTAP_CORE_PARKED_H */
