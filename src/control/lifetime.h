/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening and closing an event.  All of these may sleep. */
#ifndef PMUTAP_CONTROL_LIFETIME_H
#define PMUTAP_CONTROL_LIFETIME_H

#include "event/event.h"

/*
 * Makes an event that observes nothing yet, or returns an ERR_PTR().  It takes its own
 * references to what @req names.  @leader leads the group that it is to join, or is
 * NULL.  @clock times its records, and is NULL for the default.
 */
struct pmutap_event *pmutap_event_create(struct pmutap_request *req, struct pmutap_event *leader,
					 struct pmutap_session *session, u64 (*clock)(void));

/* Starts observing, in the group of that same @leader.  On failure, close the event. */
int pmutap_event_install(struct pmutap_event *event, struct pmutap_event *leader,
			 struct pmutap_request *req);

/* Stops it, and drops the caller's reference.  No record of the event appears after this. */
void pmutap_event_close(struct pmutap_event *event);

#endif /* PMUTAP_CONTROL_LIFETIME_H */
