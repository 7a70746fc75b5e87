/* SPDX-License-Identifier: GPL-2.0-only */
/* Which samples a stream keeps.  A filter of all zeroes keeps every sample. */
#ifndef PMUTAP_PROFILE_FILTER_H
#define PMUTAP_PROFILE_FILTER_H

#include "perfdata/event.h"
#include "perfdata/metadata.h"
#include "perfdata/sample.h"
#include "profile/resolved_sample.h"
#include "profile/stack.h"
#include "util/cpus.h"

enum time_base {
	TIME_OPEN,		/* no bound */
	TIME_ABSOLUTE,		/* nanoseconds of the recording's clock */
	TIME_RELATIVE,		/* nanoseconds since the first sample */
	TIME_DATE,		/* nanoseconds since 1970 */
	TIME_SHARE,		/* millionths of the way from the first to the last */
};

struct time_bound {
	enum time_base base;
	uint64_t value;
};

struct filter {
	struct dict pids, tids;		/* sets of int */
	struct dict comms, events;	/* sets of strings */
	/* Likewise; these and the next two are about the frame that has a sample's Self. */
	struct dict dsos, symbols;
	bool hides_kernel, hides_user;
	struct cpu_list cpus;
	unsigned int states;		/* a bit for each enum pmutap_thread_state */
	struct time_bound from, until;
	/* From the recording's clock to a date, as the first recording that has one says. */
	bool dated;
	uint64_t date_offset;
};

static inline void filter_set_date(struct filter *filter, uint64_t offset)
{
	filter->dated = true;
	filter->date_offset = offset;
}

static inline bool filter_has(const struct filter *filter, enum time_base base)
{
	return filter->from.base == base || filter->until.base == base;
}

static inline bool filter_has_window(const struct filter *filter)
{
	return filter->from.base || filter->until.base;
}

bool filter_keeps(const struct filter *filter, const struct thread_label *thread, int cpu,
		  unsigned int state);
static inline bool filter_looks_at_code(const struct filter *filter)
{
	return filter->dsos.count || filter->symbols.count || filter->hides_kernel || filter->hides_user;
}

/* For such a filter: whether it keeps a sample that has its Self in @stack's frame @self. */
bool filter_keeps_code(const struct filter *filter, const struct frame_list *stack, size_t self);
/*
 * Whether -e selects @event.  The stream keeps the samples of every event; this only
 * decides which are shown.
 */
bool filter_wants_event(const struct filter *filter, const struct event *event);
/* The times that the filter keeps, in a recording whose samples span @samples. */
struct time_span filter_window(const struct filter *filter, struct time_span samples);
/* Whether @sample lies in @window.  It can stand for a long wait, and then keeps the weight of the part that does. */
bool window_keeps(struct time_span window, struct resolved_sample *sample);

#endif
