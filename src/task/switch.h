/* SPDX-License-Identifier: GPL-2.0-only */
/* What a context switch does to counters. */
#ifndef PMUTAP_TASK_SWITCH_H
#define PMUTAP_TASK_SWITCH_H

#include <linux/types.h>

struct task_struct;

/* The switch hook.  @runnable says that the current task was preempted, and is not blocking. */
void pmutap_switch(struct task_struct *next, bool runnable);

#endif /* PMUTAP_TASK_SWITCH_H */
