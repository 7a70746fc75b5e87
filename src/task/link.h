/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_TASK_LINK_H
#define PMUTAP_TASK_LINK_H

#include "event/event.h"

u64 pmutap_new_id(void);

/* An ERR_PTR() on failure.  With @atomic it does not sleep. */
struct pmutap_counter *pmutap_counter_alloc(struct pmutap_event *event, u64 period, bool enabled,
					    bool atomic);
/* It is in no context, and not on its event's list. */
void pmutap_counter_free(struct pmutap_counter *counter);
u64 pmutap_counters_alive(void);

/* The rest is for the holder of the context. */

struct pmutap_counter *pmutap_counter_find(struct pmutap_context *ctx,
					   const struct pmutap_event *event);
/* Whether @ctx can take a counter of @event: zero, -ESRCH, -EEXIST or -ENOSPC. */
int pmutap_counter_admit(struct pmutap_context *ctx, const struct pmutap_event *event);
/* Puts an admitted counter in @ctx, in the group of @leader if there is one, and starts it. */
void pmutap_counter_link(struct pmutap_counter *counter, struct pmutap_context *ctx,
			 struct pmutap_counter *leader);
/* Stops it for good.  If it led a group, the others go on alone. */
void pmutap_counter_unlink(struct pmutap_counter *counter, u64 now);
/* The group has been paused. */
void pmutap_counter_set_enabled(struct pmutap_counter *counter, bool enabled);

void pmutap_counters_init(void);
void pmutap_counters_exit(void);

#endif /* PMUTAP_TASK_LINK_H */
