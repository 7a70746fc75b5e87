/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What an event has counted, summed over all its counters, including those of tasks
 * that have exited.  These may sleep.
 */
#ifndef PMUTAP_CONTROL_READ_H
#define PMUTAP_CONTROL_READ_H

#include "event/event.h"

/*
 * Fills @values in the event's read format, and returns how many words that
 * took: at most PMUTAP_MAX_VALUES, and none for an event in error.
 */
unsigned int pmutap_event_read(struct pmutap_event *event, u64 *values);

void pmutap_event_stats(struct pmutap_event *event, struct pmutap_stats *stats);

#endif /* PMUTAP_CONTROL_READ_H */
