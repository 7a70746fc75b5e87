/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Events that make one profile: those that perf opens for each kind of core, and those of
 * the same name in several recordings.  Their samples count for one of them, their "whole".
 */
#ifndef PMUTAP_PROFILE_JOIN_H
#define PMUTAP_PROFILE_JOIN_H

#include "perfdata/event.h"
#include "profile/filter.h"

struct joiner {
	struct dict wholes;
	size_t done;		/* events that have theirs */
};

void joiner_init(struct joiner *joiner);
void joiner_free(struct joiner *joiner);
/*
 * Give each event that lacks one its whole; the events must have their final names.  One
 * that @filter asks for by its kind of core stays apart from the other kinds.
 */
void join_events(struct joiner *joiner, struct event_list *list, const struct filter *filter);

#endif
