// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>
#include <linux/sched/signal.h>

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

/* Brings the event's counters up to date, and returns what they have lost. */
static u64 refresh_and_sum(struct pmutap_event *event, struct pmutap_totals *totals)
{
	pmutap_event_call(event, refresh_group, 0);
	return sum_event(event, totals);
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
		p = pmutap_put_ids(p, format, member->encoder.id, lost);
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
		u64 lost = refresh_and_sum(event, &totals);

		end = pmutap_put_single(values, event->attr.read_format, &totals, event->encoder.id,
					lost);
	}
	if (pmutap_group_failed(event))
		end = values;
	up_read(&event->group->sem);
	return end;
}

/* Whether its kernel counters are pinned, so that pmutap_group_failed() has to be asked. */
static __always_inline bool may_fail(const struct pmutap_event *event)
{
	return unlikely(event->config.shared) && pmutap_shared_pinned(event->config.shared);
}

/* It has only the counter that it was opened on, which cannot be freed under us. */
static __always_inline bool is_single(const struct pmutap_event *event)
{
	return event->origin && !(event->attr.inherit && event->task) && !may_fail(event);
}

static __always_inline bool in_error(const struct pmutap_event *event)
{
	return event->origin && READ_ONCE(event->origin->state) == PMUTAP_ERROR;
}

static u64 lost_by_origin(const struct pmutap_event *event)
{
	return pmutap_tally_lost(&event->origin->tally) + pmutap_tally_lost(&event->deferred_tally);
}

/* The clock is a good part of a read's cost, and a hardware count alone does not need it. */
static __always_inline void refresh_one(void *arg)
{
	struct pmutap_counter *counter = arg;
	const struct pmutap_source *source = counter->meter.config->source;

	if (source->nanoseconds || counter->event->attr.read_format & FORMAT_TIMES)
		pmutap_counter_refresh(counter, local_clock());
	else if (counter->running)
		source->update(&counter->meter, 0);
}

unsigned int pmutap_event_read(struct pmutap_event *event, u64 *values)
{
	struct pmutap_counter *origin = event->origin;
	const u64 format = event->attr.read_format;
	struct pmutap_totals totals = {};

	if (unlikely(in_error(event)))
		return 0;
	if (unlikely(format & PERF_FORMAT_GROUP || !is_single(event)))
		return read_all(event, values) - values;

	if (!pmutap_counter_at_rest(origin) && !pmutap_context_run_here(origin->ctx, refresh_one, origin))
		pmutap_context_call(origin->ctx, refresh_one, origin);
	if (!format) {
		*values = READ_ONCE(origin->meter.count);
		return 1;
	}
	pmutap_totals_add(&totals, origin);
	return pmutap_put_single(values, format, &totals, event->encoder.id,
				 format & PERF_FORMAT_LOST ? lost_by_origin(event) : 0) - values;
}

static void refresh_run(void *arg)
{
	struct pmutap_read_job *first = arg;
	u64 now = local_clock();

	for (struct pmutap_read_job *job = first; job < first + first->run; job++)
		pmutap_counter_refresh(job->event->origin, now);
}

static bool needs_refresh(const struct pmutap_event *event)
{
	return is_single(event) && !pmutap_counter_at_rest(event->origin);
}

/* Begins to refresh the longest run of jobs that it can, and returns the job after that. */
static struct pmutap_read_job *begin_run(struct pmutap_read_job *first, struct pmutap_read_job *end)
{
	struct pmutap_context_call *call = &first->call;
	struct pmutap_read_job *next = first + 1;

	if (!needs_refresh(first->event))
		return next;
	call->ctx = first->event->origin->ctx;
	while (next < end && next - first < PMUTAP_MAX_GROUP && is_single(next->event) &&
	       next->event->origin->ctx == call->ctx)
		next++;

	first->run = next - first;
	call->cpu = pmutap_context_try(call->ctx, refresh_run, first);
	if (call->cpu >= 0) {
		call->fn = refresh_run;
		call->arg = first;
		pmutap_context_submit(call);
	}
	return next;
}

static void finish_job(struct pmutap_read_job *job)
{
	struct pmutap_event *event = job->event;

	if (is_single(event)) {
		pmutap_totals_add(&job->totals, event->origin);
		job->lost = lost_by_origin(event);
	} else {
		down_read(&event->group->sem);
		job->lost = refresh_and_sum(event, &job->totals);
		job->failed = pmutap_group_failed(event);
		up_read(&event->group->sem);
	}
	job->failed |= in_error(event);
	if (!(event->attr.read_format & PERF_FORMAT_LOST))
		job->lost = 0;
}

int pmutap_events_read(struct pmutap_read_job *jobs, unsigned int nr)
{
	struct pmutap_read_job *job, *end = jobs + nr;

	cpus_read_lock();
	for (job = jobs; job < end; job = begin_run(job, end))
		cond_resched();
	for (job = jobs; job < end; job++)
		if (job->call.fn)
			pmutap_context_wait(&job->call);
	cpus_read_unlock();

	for (job = jobs; job < end; job++) {
		if (fatal_signal_pending(current))
			return -EINTR;
		finish_job(job);
	}
	return 0;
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

	stats->triggers = pmutap_tally_triggers(&sum);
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
