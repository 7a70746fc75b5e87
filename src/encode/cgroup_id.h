/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The cgroup ids in records.  As in perf, they name cgroups of the hierarchy that has
 * the perf_event controller.
 */
#ifndef PMUTAP_ENCODE_CGROUP_ID_H
#define PMUTAP_ENCODE_CGROUP_ID_H

#include <linux/cgroup.h>

#ifdef CONFIG_CGROUP_PERF
/* With interrupts off, which is the RCU read-side section.  Safe in an NMI. */
static inline struct cgroup *pmutap_sampled_cgroup(struct task_struct *task)
{
	return task_css_check(task, perf_event_cgrp_id, irqs_disabled() || in_nmi())->cgroup;
}

static inline u64 pmutap_sampled_cgroup_id(struct task_struct *task)
{
	return cgroup_id(pmutap_sampled_cgroup(task));
}

static inline bool pmutap_cgroup_is_sampled(const struct cgroup *cgroup)
{
	bool sampled;

	rcu_read_lock();
	sampled = cgroup->root == pmutap_sampled_cgroup(current)->root;
	rcu_read_unlock();
	return sampled;
}
#else
static inline u64 pmutap_sampled_cgroup_id(struct task_struct *task) { return 0; }
static inline bool pmutap_cgroup_is_sampled(const struct cgroup *cgroup) { return false; }
#endif

#endif /* PMUTAP_ENCODE_CGROUP_ID_H */
