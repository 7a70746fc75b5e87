/* SPDX-License-Identifier: GPL-2.0-only */
/* The task that a snapshot is of, and how its memory is read by a walk that may sleep. */
#ifndef PMUTAP_UNWIND_SUBJECT_H
#define PMUTAP_UNWIND_SUBJECT_H

#include <linux/sched/task.h>

#include "compat/sched.h"
#include "unwind/table_walk.h"

struct pmutap_subject {
	struct task_struct *task;
	struct mm_struct *mm;
	bool restricted;		/* as the walker is */
	pmutap_read_fn *read;
	void *source;
};

/*
 * A sample of a task that the event may not see is dropped later.  But a walk would have told of it
 * already, by the tables that it asked for and the code that it described.  The task may be running by now.
 */
static inline bool pmutap_is_hidden(const struct pmutap_subject *of)
{
	bool hidden;

	if (!of->restricted)
		return false;
	task_lock(of->task);
	rcu_read_lock();
	hidden = of->task->mm != of->mm || of->task->in_execve || !pmutap_is_dumpable(of->task);
	rcu_read_unlock();
	task_unlock(of->task);
	return hidden;
}

#endif /* PMUTAP_UNWIND_SUBJECT_H */
