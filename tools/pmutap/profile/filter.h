/* SPDX-License-Identifier: GPL-2.0-only */
/* Which samples a stream keeps.  A filter of all zeroes keeps every sample. */
#ifndef PMUTAP_PROFILE_FILTER_H
#define PMUTAP_PROFILE_FILTER_H

#include "perfdata/event.h"
#include "perfdata/metadata.h"
#include "perfdata/sample.h"
#include "symbols/machine.h"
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
/*
 * Whether -e selects @event.  The stream keeps the samples of every event; this only
 * decides which are shown.
 */
bool filter_wants_event(const struct filter *filter, const struct event *event);
/* The times that the filter keeps, in a recording whose samples span @samples. */
struct time_span filter_window(const struct filter *filter, struct time_span samples);

#endif
