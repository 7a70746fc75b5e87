/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving a new event its counters: on a CPU, on a task, or on every thread of a process. */
#ifndef PMUTAP_TASK_ATTACH_H
#define PMUTAP_TASK_ATTACH_H

#include "event/event.h"

/* The caller holds the group's lock.  May sleep.  On failure the event may have some counters. */
int pmutap_attach(struct pmutap_event *event, u64 period);

#endif /* PMUTAP_TASK_ATTACH_H */
