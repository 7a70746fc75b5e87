/* SPDX-License-Identifier: GPL-2.0-only */
/* What a context switch does to counters. */
#ifndef PMUTAP_TASK_SWITCH_H
#define PMUTAP_TASK_SWITCH_H

#include "compat/tracepoint.h"

/* The switch hook. */
pmutap_switch_fn pmutap_switch;

#endif /* PMUTAP_TASK_SWITCH_H */
