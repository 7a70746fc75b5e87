/* SPDX-License-Identifier: GPL-2.0-only */
/* An event's life.  All of these may sleep. */
#ifndef PMUTAP_CORE_EVENT_H
#define PMUTAP_CORE_EVENT_H

#include "core/types.h"

/*
 * Makes an event that observes nothing yet, or returns an ERR_PTR().  It takes
 * its own references to what @req names.  @clock is NULL for the default.
 */
struct pmutap_event *pmutap_event_create(struct pmutap_request *req,
					 struct pmutap_session *session, u64 (*clock)(void));

/* Starts observing, in the group of @leader if there is one.  On failure, close the event. */
int pmutap_event_install(struct pmutap_event *event, struct pmutap_event *leader,
			 struct pmutap_request *req);

/* No record of the event appears after this. */
void pmutap_event_close(struct pmutap_event *event);

void pmutap_event_put(struct pmutap_event *event);

/* Every installed event, under the events' lock. */
extern struct list_head pmutap_events;

u64 pmutap_events_opened(void);

#endif /* PMUTAP_CORE_EVENT_H */
