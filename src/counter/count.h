/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeping a counter's count and its enabled and running times up to date.  Except where
 * noted, these are for the owner of its context, and safe in an NMI.
 */
#ifndef PMUTAP_COUNTER_COUNT_H
#define PMUTAP_COUNTER_COUNT_H

#include <linux/sched/clock.h>

#include "counter/counter.h"

static inline bool pmutap_counter_enabled(const struct pmutap_counter *counter)
{
	return counter->state == PMUTAP_ON && counter->leader->state == PMUTAP_ON &&
	       !counter->leader->outside;
}

/* For its owner, once its count and times have been brought up to date. */
static inline void pmutap_counter_switch_off(struct pmutap_counter *counter)
{
	/* Pairs with pmutap_counter_at_rest(). */
	smp_store_release(&counter->state, PMUTAP_OFF);
}

/* Whether its count and times stand still, so that they can be read without its CPU.  For anyone. */
static inline bool pmutap_counter_at_rest(const struct pmutap_counter *counter)
{
	/* Pairs with pmutap_counter_switch_off(). */
	return smp_load_acquire(&counter->state) == PMUTAP_OFF;
}

/*
 * Adds the time up to @ctx_time to its running or its waiting time.  Call this before
 * it starts, stops, or is enabled or disabled.
 */
static inline void pmutap_counter_advance_time(struct pmutap_counter *counter, u64 ctx_time)
{
	u64 passed = ctx_time - counter->stamp;

	pmutap_assert_context_owner(counter->ctx);
	if (!passed)
		return;
	counter->stamp = ctx_time;
	if (counter->running)
		WRITE_ONCE(counter->time_running, counter->time_running + passed);
	else if (pmutap_counter_enabled(counter))
		WRITE_ONCE(counter->time_waiting, counter->time_waiting + passed);
}

/* Brings its count and its times up to date. */
static inline void pmutap_counter_refresh(struct pmutap_counter *counter, u64 now)
{
	if (counter->running)
		counter->meter.config->source->update(&counter->meter, now);
	pmutap_counter_advance_time(counter, pmutap_context_time(counter->ctx, now));
}

/* The whole group at one moment, so that ratios between its members hold. */
static inline void pmutap_group_refresh(struct pmutap_counter *leader)
{
	u64 now = local_clock();

	pmutap_for_each_member(member, leader)
		pmutap_counter_refresh(member, now);
}

/* Adds its count and times, as they stand, to @sum.  This needs no ownership. */
static inline void pmutap_totals_add(struct pmutap_totals *sum, const struct pmutap_counter *counter)
{
	u64 started = READ_ONCE(counter->time_running);
	u64 stalled = min(READ_ONCE(counter->meter.stalled), started);

	sum->count += READ_ONCE(counter->meter.count);
	sum->running += started - stalled;
	sum->waiting += READ_ONCE(counter->time_waiting) + stalled;
}

/* Writes this counter's own values in its event's read format; returns the number of words. */
unsigned int pmutap_counter_values(const struct pmutap_counter *counter, u64 *values);

#endif /* PMUTAP_COUNTER_COUNT_H */
