/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_WALL_OFF_CPU_H
#define PMUTAP_WALL_OFF_CPU_H

#include "event/event.h"
#include "unwind/user_stack.h"

/* No kernel stack is this deep. */
#define PMUTAP_WALL_KERNEL_FRAMES	128

extern unsigned int pmutap_nr_wall_events;

/* A thread's stacks during a wait. */
struct pmutap_wait_stacks {
	const u64 *kernel;
	unsigned int nr_kernel;
	struct pmutap_snapshot *user;	/* NULL if it has none, or is current */
};

/*
 * Samples the wait of @ctx up to @now for @event alone.  The caller
 * holds @ctx and the context of the CPU where its task last ran.
 */
void pmutap_wall_sample_waiting(const struct pmutap_event *event, struct pmutap_context *ctx,
				const struct pmutap_wait_stacks *stacks, u64 now);

/* For the switch hook, while there are wall events: before @ctx leaves, and after it enters. */
void pmutap_wall_switch_out(struct pmutap_context *ctx, bool runnable);
void pmutap_wall_switch_in(struct pmutap_context *ctx, u64 end);
void pmutap_wall_wakeup(struct task_struct *task);

/* Serialised, as each wall event comes and goes. */
int pmutap_wall_get(void);
void pmutap_wall_put(void);

int pmutap_wall_init(void);
void pmutap_wall_exit(void);

#endif /* PMUTAP_WALL_OFF_CPU_H */
