/* SPDX-License-Identifier: GPL-2.0-only */
/* What a context switch does to counters. */
#ifndef PMUTAP_TASK_SWITCH_H
#define PMUTAP_TASK_SWITCH_H

#include "compat/tracepoint.h"

struct task_struct;

/* The switch hook. */
void pmutap_switch(void *unused, SCHED_SWITCH_PROTO);

#endif /* PMUTAP_TASK_SWITCH_H */
