/* SPDX-License-Identifier: GPL-2.0-only */
/* Bringing running tasks under observation.  All of it may sleep. */
#ifndef PMUTAP_TASK_ATTACH_H
#define PMUTAP_TASK_ATTACH_H

#include "event/event.h"

/* Gives a new event its counters, under its group's lock.  On failure it may have got some. */
int pmutap_attach(struct pmutap_event *event, u64 period);

#endif /* PMUTAP_TASK_ATTACH_H */
