/* SPDX-License-Identifier: GPL-2.0-only */
/* Groups of events. */
#ifndef PMUTAP_CONTROL_GROUP_H
#define PMUTAP_CONTROL_GROUP_H

#include "event/event.h"

/* Before @event has counters. */
int pmutap_group_join(struct pmutap_event *event, struct pmutap_event *leader,
		      struct pmutap_request *req);
/* Once it has: whether its kernel counters fit.  On failure, close the event. */
int pmutap_group_confirm(struct pmutap_event *event, struct pmutap_request *req);
/* If it led the group, the others go on alone. */
void pmutap_group_leave(struct pmutap_event *event);

/* Whether a pinned kernel counter of its group found no room, so that the counts do not agree. */
bool pmutap_group_failed(struct pmutap_event *event);

#endif /* PMUTAP_CONTROL_GROUP_H */
