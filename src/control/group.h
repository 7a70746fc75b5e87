/* SPDX-License-Identifier: GPL-2.0-only */
/* Groups of events.  The caller holds the group's lock; to change the group, for writing. */
#ifndef PMUTAP_CONTROL_GROUP_H
#define PMUTAP_CONTROL_GROUP_H

#include "event/event.h"

/* Adds @event, which has no counters yet, to the group of @leader. */
int pmutap_group_join(struct pmutap_event *event, struct pmutap_event *leader,
		      struct pmutap_request *req);
/* Once it has counters: checks that the group's kernel counters fit.  If not, close the event. */
int pmutap_group_confirm(struct pmutap_event *event, struct pmutap_request *req);
/* Takes it out of its group.  If it was the leader, each of the others goes on alone. */
void pmutap_group_leave(struct pmutap_event *event);

/* Whether a pinned kernel counter of its group found no room, so that the counts do not agree. */
bool pmutap_group_failed(struct pmutap_event *event);

#endif /* PMUTAP_CONTROL_GROUP_H */
