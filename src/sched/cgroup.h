/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_SCHED_CGROUP_H
#define PMUTAP_SCHED_CGROUP_H

#include <linux/types.h>

struct pmutap_context;
struct task_struct;

/* As the owner of the CPU whose context is @ctx, which runs @task from @now on. */
void pmutap_cgroups_follow(struct pmutap_context *ctx, struct task_struct *task, u64 now);

/* The hook for a move between cgroups. */
void pmutap_on_cgroup_move(void);

void pmutap_cgroups_init(void);
/* After that hook is gone. */
void pmutap_cgroups_exit(void);

#endif /* PMUTAP_SCHED_CGROUP_H */
