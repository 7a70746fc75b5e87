/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Joining events that should be shown as one.  On a machine with several kinds of core,
 * perf opens an event once for each kind; and several recordings may have events of the
 * same name.  The samples of such events all count for the first of them, which is called
 * their "whole".
 */
#ifndef PMUTAP_PROFILE_JOIN_H
#define PMUTAP_PROFILE_JOIN_H

#include "perfdata/event.h"
#include "profile/filter.h"

struct joiner {
	struct dict wholes;
	size_t done;		/* the number of events that have their whole */
};

void joiner_init(struct joiner *joiner);
void joiner_free(struct joiner *joiner);
/*
 * Set the whole of each event that has none yet.  The events must have their final names.
 * An event that @filter names with its kind of core, as in cpu_atom/cycles/, is not joined
 * with the other kinds.
 */
void join_events(struct joiner *joiner, struct event_list *list, const struct filter *filter);

#endif
