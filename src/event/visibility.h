/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether an event may see a given task, as far as its cgroup and its opener's
 * privilege go.  These are safe in an NMI, for a task that is current or cannot run.
 */
#ifndef PMUTAP_EVENT_VISIBILITY_H
#define PMUTAP_EVENT_VISIBILITY_H

#include <linux/cgroup.h>
#include <linux/sched/signal.h>

#include "compat/sched.h"
#include "event/event.h"

/* Under rcu_read_lock(). */
static inline struct cgroup *pmutap_cgroup_of(struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return task_dfl_cgroup(task);
#else
	return NULL;
#endif
}

static inline bool pmutap_covers_cgroup(const struct pmutap_event *event, struct cgroup *cgroup)
{
#ifdef CONFIG_CGROUPS
	if (event->cgroup)
		return cgroup_is_descendant(cgroup, event->cgroup);
#endif
	return true;
}

static inline bool pmutap_in_cgroup(const struct pmutap_event *event, struct task_struct *task)
{
	bool inside = true;

	if (event->cgroup) {
		rcu_read_lock();
		inside = pmutap_covers_cgroup(event, pmutap_cgroup_of(task));
		rcu_read_unlock();
	}
	return inside;
}

/*
 * An event without privilege may not see a task that has made itself undumpable, unless
 * the task's own process opened it.  An exec that gains privilege makes a task
 * undumpable too, some time before the exec hook takes the task's counters away.
 */
static inline bool pmutap_may_see(const struct pmutap_event *event, struct task_struct *task)
{
	if (!event->restricted)
		return true;
	if (task_tgid(task) == event->opener_process && !task->in_execve)
		return true;
	return task->mm && pmutap_is_dumpable(task);
}

#endif /* PMUTAP_EVENT_VISIBILITY_H */
