/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The periodic scan of threads that stay off the CPU, which samples their waits without
 * waiting for them to run.  All of these may sleep.
 */
#ifndef PMUTAP_WALL_SCAN_H
#define PMUTAP_WALL_SCAN_H

#include "event/event.h"

/* The timer and the worker that scan for one event. */
struct pmutap_scanner;

/* Returns NULL if memory is short.  Once it is stopped and unused, free it with kfree(). */
struct pmutap_scanner *pmutap_scan_start(struct pmutap_event *event, u64 period);
void pmutap_scan_stop(struct pmutap_scanner *scanner);

/* One scan, here and now. */
void pmutap_scan(struct pmutap_scanner *scanner);

/* Frees the stacks that scans have saved. */
void pmutap_scan_forget(void);

int pmutap_scan_init(void);
void pmutap_scan_exit(void);

#endif /* PMUTAP_WALL_SCAN_H */
