/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which tasks have a context.  A task is watched once it has one that the hooks keep up
 * to date.  That takes some care at first, since the task may be running or exiting
 * while its context is made.
 */
#ifndef PMUTAP_SCHED_WATCH_H
#define PMUTAP_SCHED_WATCH_H

#include "counter/context.h"

/* Watches @task, and returns a reference to its context or an ERR_PTR().  May sleep. */
struct pmutap_context *pmutap_watch_task(struct task_struct *task);

/* Stops watching a task if nothing needs its context any more.  May sleep. */
void pmutap_context_prune(struct pmutap_context *ctx);
/* For the owner of an empty context: stops watching its task, and gives up the ownership. */
void pmutap_context_drop(struct pmutap_context *ctx);

/*
 * Between these two, every task is watched, whether it has counters or not.  The calls
 * nest and may sleep, and the caller serialises them.
 */
int pmutap_watch_all(void);
void pmutap_unwatch_all(void);
/* Tells the fork hook whether it has to watch the new task. */
bool pmutap_watching_all(void);

#endif /* PMUTAP_SCHED_WATCH_H */
