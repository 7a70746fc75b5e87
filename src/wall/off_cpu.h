/* SPDX-License-Identifier: GPL-2.0-only */
/* The wall clock's samples of the time that threads spend off the CPU. */
#ifndef PMUTAP_WALL_OFF_CPU_H
#define PMUTAP_WALL_OFF_CPU_H

#include "counter/counter.h"

extern unsigned int pmutap_off_cpu_users;

/* Whether any wall clock is open, so that a context switch has to be reported here. */
static inline bool pmutap_off_cpu_active(void)
{
	return READ_ONCE(pmutap_off_cpu_users);
}

/*
 * For the switch hook, as the CPU's owner: before @ctx leaves the CPU, and after it has
 * entered.  The first reads local_clock() for the whole switch, and the second is given that.
 */
u64 pmutap_off_cpu_switch_out(struct pmutap_context *ctx, bool runnable);
void pmutap_off_cpu_switch_in(struct pmutap_context *ctx, u64 now);
/* For the owner of the counter's context, just before the counter joins its list. */
void pmutap_off_cpu_link(struct pmutap_counter *counter);
/* The wake-up hook. */
void pmutap_off_cpu_wakeup(struct task_struct *task);
/* For the fork hook, as the CPU's owner: a new task got no context, so its waits go unseen. */
void pmutap_off_cpu_missed_task(void);

/* The rest is for this folder. */

/*
 * Writes the samples that the wait of @ctx has earned up to @now by local_clock(), for its observer
 * @counter.  The caller owns @ctx, and the context of the CPU where its task last ran.  Returns
 * true if that took no more than a copy of the last sample.
 */
bool pmutap_off_cpu_sample(struct pmutap_counter *counter, struct pmutap_context *ctx,
			   struct pmutap_saved_stacks *saved, u64 now);

/* One of each for every wall clock.  They may sleep, and the caller serialises them. */
int pmutap_off_cpu_get(void);
void pmutap_off_cpu_put(void);

int pmutap_off_cpu_init(void);
void pmutap_off_cpu_exit(void);

#endif /* PMUTAP_WALL_OFF_CPU_H */
