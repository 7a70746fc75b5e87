/* SPDX-License-Identifier: GPL-2.0-only */
/* Reaching every counter of an event.  The caller holds the group's lock. */
#ifndef PMUTAP_COUNTER_EVENT_CALL_H
#define PMUTAP_COUNTER_EVENT_CALL_H

#include "counter/counter.h"

/* The counter after @counter, or the first if that is NULL; NULL at the end. */
struct pmutap_counter *pmutap_next_counter(struct pmutap_event *event,
					   struct pmutap_counter *counter);

#define pmutap_for_each_counter(counter, event) \
	for (struct pmutap_counter *counter = pmutap_next_counter(event, NULL); counter; \
	     counter = pmutap_next_counter(event, counter))

typedef void pmutap_counter_fn(struct pmutap_counter *counter, u64 arg);

/*
 * Runs @fn on each counter that is not gone, as the owner of that counter's context.
 * If a fork makes a counter meanwhile, either @fn runs on that too, or it had already
 * run on the parent's.  May sleep, and takes cpus_read_lock().
 */
void pmutap_event_call(struct pmutap_event *event, pmutap_counter_fn *fn, u64 arg);

#endif /* PMUTAP_COUNTER_EVENT_CALL_H */
