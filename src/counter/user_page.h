/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The first page of a ring, struct perf_event_mmap_page.  It shows the count and times
 * of the counter that the event was opened on, so that a task can read them without a
 * system call.
 */
#ifndef PMUTAP_COUNTER_USER_PAGE_H
#define PMUTAP_COUNTER_USER_PAGE_H

#include "counter/counter.h"

void __pmutap_user_page_update(struct pmutap_counter *counter, u64 now);

/* For the owner of its context: rewrites the page, if this is the counter that it shows. */
static inline void pmutap_user_page_update(struct pmutap_counter *counter, u64 now)
{
	if (READ_ONCE(counter->event->encoder.output.owns_page) &&
	    counter == counter->event->origin)
		__pmutap_user_page_update(counter, now);
}

int pmutap_user_page_init(void);

#endif /* PMUTAP_COUNTER_USER_PAGE_H */
