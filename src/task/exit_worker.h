/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The exit worker takes the counters that an exit or an exec has detached from their
 * tasks.  It adds their counts to their events, frees them, and tells poll() of an
 * event that has no task left.
 */
#ifndef PMUTAP_TASK_EXIT_WORKER_H
#define PMUTAP_TASK_EXIT_WORKER_H

#include "counter/counter.h"

/*
 * Queues an unlinked counter, and takes over a reference to its event.  @exiting is
 * false for an exec.  Does not sleep.
 */
void pmutap_exit_worker_add(struct pmutap_counter *counter, bool exiting);

/*
 * Whether every task that the event observed has gone, and its parent can wait for it.
 * Call it with interrupts on.
 */
bool pmutap_event_has_ended(struct pmutap_event *event);

int pmutap_exit_worker_init(void);
/* Waits until the worker is idle.  No hook may be running. */
void pmutap_exit_worker_flush(void);
void pmutap_exit_worker_exit(void);

#endif /* PMUTAP_TASK_EXIT_WORKER_H */
