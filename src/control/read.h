/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What an event has counted, summed over all its counters, including those of tasks
 * that have exited.  These may sleep.
 */
#ifndef PMUTAP_CONTROL_READ_H
#define PMUTAP_CONTROL_READ_H

#include "counter/context_call.h"
#include "event/event.h"

/*
 * Fills @values in the event's read format, and returns how many words that
 * took: at most PMUTAP_MAX_VALUES, and none for an event in error.
 */
unsigned int pmutap_event_read(struct pmutap_event *event, u64 *values);

/* One of many reads.  The caller zeroes it, and sets the first two fields. */
struct pmutap_read_job {
	struct file *file;
	struct pmutap_event *event;
	struct pmutap_totals totals;
	u64 lost;
	bool failed;			/* it is in error, and the rest means nothing */

	/* The first of a run on one context refreshes them all. */
	unsigned int run;
	struct pmutap_context_call call;
};

/* Returns zero, or -EINTR if the caller is being killed. */
int pmutap_events_read(struct pmutap_read_job *jobs, unsigned int nr);

void pmutap_event_stats(struct pmutap_event *event, struct pmutap_stats *stats);

#endif /* PMUTAP_CONTROL_READ_H */
