/* SPDX-License-Identifier: GPL-2.0-only */
/* Bringing running tasks under observation.  All of it may sleep. */
#ifndef PMUTAP_TASK_ATTACH_H
#define PMUTAP_TASK_ATTACH_H

#include "event/event.h"

/* Gives a new event its counters, under its group's lock.  On failure it may have got some. */
int pmutap_attach(struct pmutap_event *event, u64 period);

/* Lets go of a task's context if nothing needs it any more. */
void pmutap_context_prune(struct pmutap_context *ctx);

/* While anyone asks for it, every task has a context, with or without counters.  Serialised. */
int pmutap_watch_all(void);
void pmutap_unwatch_all(void);
/* For the fork hook. */
bool pmutap_watching_all(void);

#endif /* PMUTAP_TASK_ATTACH_H */
