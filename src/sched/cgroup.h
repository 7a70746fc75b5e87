/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event on a cgroup has its counter in a CPU's context.  The counter runs only while
 * the task on that CPU is inside the cgroup.
 */
#ifndef PMUTAP_SCHED_CGROUP_H
#define PMUTAP_SCHED_CGROUP_H

#include <linux/types.h>

struct pmutap_context;
struct task_struct;

/*
 * Starts and stops the cgroup counters of @ctx, this CPU's context, to suit @task,
 * which runs from @now on.  For the CPU's owner.
 */
void pmutap_cgroups_follow(struct pmutap_context *ctx, struct task_struct *task, u64 now);

/* The hook for a move between cgroups. */
void pmutap_on_cgroup_move(void);

void pmutap_cgroups_init(void);
/* Call it once that hook is unregistered. */
void pmutap_cgroups_exit(void);

#endif /* PMUTAP_SCHED_CGROUP_H */
