/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module reads of a task.  All is safe in an NMI. */
#ifndef PMUTAP_COMPAT_SCHED_H
#define PMUTAP_COMPAT_SCHED_H

#include <linux/sched.h>
#include <linux/sched/coredump.h>

#include "compat/kernel.h"

#ifdef KERNEL_HAS_EXEC_STATE
#include <linux/sched/exec_state.h>
#endif

/* 5.14 renamed the field. */
static inline unsigned int pmutap_task_state(const struct task_struct *task)
{
#ifdef KERNEL_HAS_TASK_STATE
	return READ_ONCE(task->__state);
#else
	return READ_ONCE(task->state);
#endif
}

/* Whether its own user may inspect @task, which has an mm.  One that may run needs its lock, and RCU. */
static inline bool pmutap_is_dumpable(struct task_struct *task)
{
#ifdef KERNEL_HAS_EXEC_STATE
	/* Only the task itself replaces the state, in an exec. */
	return READ_ONCE(rcu_dereference_raw(task->exec_state)->dumpable) == TASK_DUMPABLE_OWNER;
#else
	return get_dumpable(task->mm) == SUID_DUMP_USER;
#endif
}

#ifdef CONFIG_X86_64
/* From 6.2 to 6.14 these two lived in pcpu_hot. */
#ifdef KERNEL_HAS_PCPU_HOT
#define pmutap_cpu_current(cpu)		READ_ONCE(per_cpu(pcpu_hot.current_task, cpu))
#define pmutap_cpu_preempt_count(cpu)	READ_ONCE(per_cpu(pcpu_hot.preempt_count, cpu))
#else
#define pmutap_cpu_current(cpu)		READ_ONCE(per_cpu(current_task, cpu))
#define pmutap_cpu_preempt_count(cpu)	READ_ONCE(per_cpu(__preempt_count, cpu))
#endif
#endif /* CONFIG_X86_64 */

#endif /* PMUTAP_COMPAT_SCHED_H */
