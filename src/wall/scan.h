/* SPDX-License-Identifier: GPL-2.0-only */
/* All of these may sleep.  Those that take an event do nothing if it does not scan. */
#ifndef PMUTAP_WALL_SCAN_H
#define PMUTAP_WALL_SCAN_H

#include "event/event.h"

int pmutap_scan_start(struct pmutap_event *event, u64 period);
/* A flush may still be using event->scanner, so it is left to be freed with the event. */
void pmutap_scan_stop(struct pmutap_event *event);

/* One pass, here and now. */
void pmutap_scan_flush(struct pmutap_event *event);

/* Frees the stacks that scans have kept. */
void pmutap_scan_forget(void);

int pmutap_scan_init(void);
void pmutap_scan_exit(void);

#endif /* PMUTAP_WALL_SCAN_H */
