/* SPDX-License-Identifier: GPL-2.0-only */
/* All of these may sleep.  Those that take an event do nothing if it does not sweep. */
#ifndef PMUTAP_WALL_SCAN_H
#define PMUTAP_WALL_SCAN_H

#include "event/event.h"

int pmutap_sweep_start(struct pmutap_event *event, u64 period);
/* A flush may still be using event->sweeper, so it is left to be freed with the event. */
void pmutap_sweep_stop(struct pmutap_event *event);

/* One pass, here and now. */
void pmutap_sweep_flush(struct pmutap_event *event);

/* Frees the stacks that sweeps have kept. */
void pmutap_sweep_forget(void);

int pmutap_sweep_init(void);
void pmutap_sweep_exit(void);

#endif /* PMUTAP_WALL_SCAN_H */
