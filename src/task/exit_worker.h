/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_TASK_EXIT_WORKER_H
#define PMUTAP_TASK_EXIT_WORKER_H

#include "counter/counter.h"

/* Takes a counter that is unlinked, with a reference to its event.  Does not sleep. */
void pmutap_exit_worker_add(struct pmutap_counter *counter, bool exiting);

/* Whether every task that it observed has gone, and can be waited for.  Interrupts are on. */
bool pmutap_event_has_ended(struct pmutap_event *event);

int pmutap_exit_worker_init(void);
/* Waits for the reaper.  No hook may be running. */
void pmutap_exit_worker_flush(void);
void pmutap_exit_worker_exit(void);

#endif /* PMUTAP_TASK_EXIT_WORKER_H */
