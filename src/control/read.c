// SPDX-License-Identifier: GPL-2.0-only
#include "control/group.h"
#include "control/read.h"
#include "counter/context_call.h"
#include "counter/count.h"
#include "counter/counter.h"
#include "counter/event_call.h"
#include "event/event.h"
#include "event/read_format.h"
#include "source/shared/shared.h"
#include "wall/wall.h"

#define FORMAT_TIMES	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static void refresh_group(struct pmutap_counter *counter, u64 unused)
{
	pmutap_group_refresh(counter->leader);
}

static u64 sum_event(struct pmutap_event *event, struct pmutap_totals *totals)
{
	u64 lost = pmutap_tally_lost(&event->exited.tally) +
		   pmutap_tally_lost(&event->deferred_tally);

	*totals = event->exited.totals;
	pmutap_for_each_counter(counter, event) {
		pmutap_totals_add(totals, counter);
		lost += pmutap_tally_lost(&counter->tally);
	}
	return lost;
}

static u64 *read_group(struct pmutap_event *leader, u64 format, u64 *values)
{
	struct pmutap_event *member = leader;
	u64 *p = values + 1;

	values[0] = 0;
	do {
		struct pmutap_totals totals;
		u64 lost = sum_event(member, &totals);

		if (!values[0]++)
			p = pmutap_put_times(p, format, &totals);
		*p++ = totals.count;
		p = pmutap_put_ids(p, format, member, lost);
		member = list_next_entry(member, members);
	} while (member != leader);
	return p;
}

static noinline u64 *read_all(struct pmutap_event *event, u64 *values)
{
	struct pmutap_totals totals;
	u64 *end;

	down_read(&event->group->sem);
	if (event->attr.read_format & PERF_FORMAT_GROUP) {
		pmutap_event_call(event->leader, refresh_group, 0);
		end = read_group(event->leader, event->attr.read_format, values);
	} else {
		u64 lost;

		pmutap_event_call(event, refresh_group, 0);
		lost = sum_event(event, &totals);
		end = pmutap_put_single(values, event, &totals, lost);
	}
	if (pmutap_group_failed(event))
		end = values;
	up_read(&event->group->sem);
	return end;
}

/* The clock is a good part of a read's cost, and a hardware count alone does not need it. */
static void refresh_one(void *arg)
{
	struct pmutap_counter *counter = arg;
	const struct pmutap_source *source = counter->meter.config->source;

	if (source->nanoseconds || counter->event->attr.read_format & FORMAT_TIMES)
		pmutap_counter_refresh(counter, local_clock());
	else if (counter->running)
		source->update(&counter->meter, 0);
}

/* The event has only the counter that it was opened on, which cannot be freed under us. */
static u64 *read_origin(struct pmutap_event *event, u64 *values)
{
	struct pmutap_counter *origin = event->origin;
	struct pmutap_totals totals = {};
	u64 lost = 0;

	pmutap_context_call(origin->ctx, refresh_one, origin);
	pmutap_totals_add(&totals, origin);
	if (event->attr.read_format & PERF_FORMAT_LOST)
		lost = pmutap_tally_lost(&origin->tally) +
		       pmutap_tally_lost(&event->deferred_tally);
	return pmutap_put_single(values, event, &totals, lost);
}

/* Whether its kernel counters are pinned, so that pmutap_group_failed() has to be asked. */
static bool may_fail(const struct pmutap_event *event)
{
	return event->config.shared && pmutap_shared_pinned(event->config.shared);
}

unsigned int pmutap_event_read(struct pmutap_event *event, u64 *values)
{
	const struct pmutap_attr *attr = &event->attr;

	if (event->origin && READ_ONCE(event->origin->state) == PMUTAP_ERROR)
		return 0;
	if (event->origin && !(attr->inherit && event->task) &&
	    !(attr->read_format & PERF_FORMAT_GROUP) && !may_fail(event))
		return read_origin(event, values) - values;
	return read_all(event, values) - values;
}

void pmutap_event_stats(struct pmutap_event *event, struct pmutap_stats *stats)
{
	struct pmutap_tally sum = {};

	down_read(&event->group->sem);
	pmutap_tally_add(&sum, &event->exited.tally);
	pmutap_tally_add(&sum, &event->deferred_tally);
	pmutap_for_each_counter(counter, event)
		pmutap_tally_add(&sum, &counter->tally);
	up_read(&event->group->sem);

	stats->triggers = sum.triggers;
	memcpy(stats->outcomes, sum.outcomes, sizeof(sum.outcomes));
	stats->hits_user = sum.hits_user;
	stats->hits_kernel = sum.hits_kernel;
	stats->hits_idle = sum.hits_idle;
	stats->cut_depth = sum.cuts[PMUTAP_CUT_DEPTH - 1];
	stats->cut_fault = sum.cuts[PMUTAP_CUT_FAULT - 1];
	stats->cut_table = sum.cuts[PMUTAP_CUT_TABLE - 1];
	stats->cut_lost = sum.cuts[PMUTAP_CUT_LOST - 1];
	stats->cut_reach = sum.cuts[PMUTAP_CUT_REACH - 1];
	stats->stacks_copied = sum.stacks_copied;
	stats->throttles = sum.throttles;
	stats->records_lost = sum.records_lost;
	stats->inherit_failures = atomic64_read(&event->inherit_failures);
	pmutap_wall_stats(event, stats);
	stats->flags = (event->config.shared ? PMUTAP_STATS_SHARED : 0) |
		       (rcu_access_pointer(event->encoder.output.ring) ? PMUTAP_STATS_MAPPED : 0);
}
