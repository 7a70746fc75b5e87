/* SPDX-License-Identifier: GPL-2.0-only */
/* Putting a counter into a context and a group, and taking it out again. */
#ifndef PMUTAP_TASK_LINK_H
#define PMUTAP_TASK_LINK_H

#include "counter/counter.h"

/* A counter that is in no context yet, or an ERR_PTR().  With @atomic it does not sleep. */
struct pmutap_counter *pmutap_counter_create(struct pmutap_event *event, u64 period, bool enabled,
					     bool atomic);

/* The rest is for the owner of the context. */

/*
 * Whether @ctx can take a counter of @event.  Returns zero if so, -ESRCH if it is dead,
 * -EEXIST if it has one already, and -ENOSPC if it has too many.
 */
int pmutap_counter_admit(struct pmutap_context *ctx, const struct pmutap_event *event);
/* Puts an admitted counter in @ctx, in the group of @leader if there is one, and starts it. */
void pmutap_counter_link(struct pmutap_counter *counter, struct pmutap_context *ctx,
			 struct pmutap_counter *leader);
/* Stops it for good.  If it led a group, each of the others goes on alone. */
void pmutap_counter_unlink(struct pmutap_counter *counter, u64 now);

/* Enables or disables a linked counter, and restarts its group if that can run. */
void pmutap_counter_set_enabled(struct pmutap_counter *counter, bool enabled, u64 now);

#endif /* PMUTAP_TASK_LINK_H */
