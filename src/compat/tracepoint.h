/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoints whose arguments have changed.  hook.c checks each probe against the kernel. */
#ifndef PMUTAP_COMPAT_TRACEPOINT_H
#define PMUTAP_COMPAT_TRACEPOINT_H

#include <linux/sched.h>
#include <linux/tracepoint.h>

#include "compat/kernel.h"

/* Since 5.18 the scheduler passes the state that it acted on, which a waker may have changed since. */
#ifdef KERNEL_HAS_SWITCH_PREV_STATE
#define SCHED_SWITCH_PROTO	TP_PROTO(bool preempt, struct task_struct *prev, \
					 struct task_struct *next, unsigned int prev_state)
#define SCHED_SWITCH_PREV_RUNS	(prev_state == TASK_RUNNING)
#else
#define SCHED_SWITCH_PROTO	TP_PROTO(bool preempt, struct task_struct *prev, \
					 struct task_struct *next)
#define SCHED_SWITCH_PREV_RUNS	false
#endif

typedef void pmutap_switch_fn(void *unused, SCHED_SWITCH_PROTO);

/* 6.16 added an argument. */
#ifdef KERNEL_HAS_EXIT_GROUP_DEAD
#define SCHED_PROCESS_EXIT_PROTO	TP_PROTO(struct task_struct *task, bool group_dead)
#else
#define SCHED_PROCESS_EXIT_PROTO	TP_PROTO(struct task_struct *task)
#endif

/* 6.18 widened one. */
#ifdef KERNEL_HAS_NEWTASK_U64_FLAGS
#define TASK_NEWTASK_PROTO	TP_PROTO(struct task_struct *child, u64 flags)
#else
#define TASK_NEWTASK_PROTO	TP_PROTO(struct task_struct *child, unsigned long flags)
#endif

#endif /* PMUTAP_COMPAT_TRACEPOINT_H */
