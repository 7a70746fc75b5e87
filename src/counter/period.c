// SPDX-License-Identifier: GPL-2.0-only
/*
 * A meter's "left" is the number of events until its next sample.  Fixed periods,
 * jitter, frequency mode and throttling differ only in how much they add to it.  So
 * none of them needs a timer or stops a counter, and all work from an NMI and for every
 * source.
 */
#include <linux/hash.h>
#include <linux/math64.h>

#include "counter/context.h"
#include "counter/count.h"
#include "counter/counter.h"
#include "counter/period.h"
#include "encode/sideband.h"
#include "event/budget.h"
#include "event/event.h"
#include "event/phase.h"

/* In frequency mode, so that a period times an interval fits in 64 bits. */
#define MAX_TUNED_PERIOD	BIT_ULL(33)

/* Uniform around the nominal period, so that this stays the mean. */
static u64 next_weight(struct pmutap_counter *counter)
{
	u64 period = counter->meter.period, half = period / 2;

	if (!(counter->event->options.flags & PMUTAP_F_JITTER))
		return period;
	return period - half +
	       mul_u64_u32_shr(2 * half + 1, pmutap_budget_random(counter->budget), 32);
}

void pmutap_period_set(struct pmutap_counter *counter, u64 period)
{
	const struct pmutap_event *event = counter->event;

	if (period)
		period = clamp(period, event->config.min_period, PMUTAP_MAX_PERIOD);
	counter->meter.period = period;
	counter->meter.left = period ?: S64_MAX;
	counter->meter.weight = period;
	counter->period.pending = 0;
}

void pmutap_period_reset_count(struct pmutap_counter *counter)
{
	counter->period.sampled_count -= counter->meter.count;
	WRITE_ONCE(counter->meter.count, 0);
}

/* A throttled counter takes no part in this, as its "left" holds its pause too. */
void pmutap_period_take_over(struct pmutap_counter *counter)
{
	const struct pmutap_phase *phase = &counter->event->phase;
	struct pmutap_meter *meter = &counter->meter;

	pmutap_assert_context_owner(pmutap_ring_context(counter->event));
	/* A fixed period that differs has just been set. */
	if (counter->throttled || !phase->period ||
	    (!counter->event->interval && phase->period != meter->period))
		return;
	meter->period = phase->period;
	meter->weight = phase->weight;
	meter->left = phase->left;
	counter->period.sampled_at = counter->time_running - phase->since_sample;
	counter->period.sampled_count = meter->count - phase->counted;
	counter->period.slowed = phase->slowed;
}

void pmutap_period_hand_on(struct pmutap_counter *counter)
{
	pmutap_assert_context_owner(pmutap_ring_context(counter->event));
	if (counter->throttled)
		return;
	counter->event->phase = (struct pmutap_phase){
		.period		= counter->meter.period,
		.weight		= counter->meter.weight,
		.left		= counter->meter.left,
		.since_sample	= counter->time_running - counter->period.sampled_at,
		.counted	= counter->meter.count - counter->period.sampled_count,
		.slowed		= counter->period.slowed,
	};
}

/*
 * If every task began with a whole period, those that end sooner would never be
 * sampled.  Tasks cannot always continue each other's periods: they may run at the same
 * time, or each may need samples that add up to its own time.  Then their first periods
 * are spread evenly from nothing to a whole one, which gives a short task its fair
 * chance.
 */
void pmutap_period_stagger(struct pmutap_counter *counter)
{
	struct pmutap_event *event = counter->event;

	if (event->stagger == PMUTAP_STAGGER_ALL ||
	    (event->stagger == PMUTAP_STAGGER_ALL_BUT_FIRST &&
	     (event->origin || !list_empty(&event->counters))))
		counter->meter.left -= mul_u64_u32_shr(counter->meter.period, GOLDEN_RATIO_32 *
						       atomic_inc_return(&event->nr_staggered), 32);
}

u64 pmutap_period_initial(struct pmutap_event *event)
{
	const struct pmutap_attr *attr = &event->attr;

	if (!attr->freq || !attr->sample_freq)
		return attr->sample_period;
	if (event->config.source->nanoseconds)
		return NSEC_PER_SEC / attr->sample_freq;

	/* Too short a guess is put right by the first sample; too long a one never comes. */
	event->interval = NSEC_PER_SEC / attr->sample_freq;
	return event->config.min_period;
}

/*
 * Frequency mode.  The time is the counter's running time, so a task's sleep is
 * no part of it.  A CPU's idle time is, and so is a lull in a rare event: a
 * sudden fall is believed only when the next sample confirms it, and a rise at once.
 *
 * The events are those that were really counted in that time.  A sample's weight can
 * be far from that: periods may be skipped, cut short, or begun before a late sample.
 */
static void tune(struct pmutap_counter *counter, u64 now)
{
	struct pmutap_meter *meter = &counter->meter;
	u64 counted = meter->count - counter->period.sampled_count;
	u64 elapsed, ideal;
	bool fell;

	pmutap_counter_advance_time(counter, pmutap_context_time(counter->ctx, now));
	elapsed = counter->time_running - counter->period.sampled_at;
	counter->period.sampled_at = counter->time_running;
	counter->period.sampled_count = meter->count;

	ideal = min(counted, 2 * MAX_TUNED_PERIOD) * READ_ONCE(counter->event->interval) /
		(elapsed ?: 1);
	ideal = clamp(ideal, meter->config->min_period, MAX_TUNED_PERIOD);

	fell = ideal < meter->period / 2;
	if (ideal > 2 * meter->period || (fell && counter->period.slowed))
		meter->period = ideal;
	else if (!fell)
		meter->period = (meter->period + 3 * ideal + 2) / 4;
	counter->period.slowed = fell;
}

/* Begins the next period, and returns how many more have ended meanwhile. */
static u64 advance(struct pmutap_counter *counter)
{
	struct pmutap_meter *meter = &counter->meter;
	u64 late;

	meter->weight = next_weight(counter);
	meter->left += meter->weight;
	if (meter->left > 0)
		return 0;

	late = (u64)-meter->left / meter->period + 1;
	meter->left += late * meter->period;
	return late;
}

u64 __pmutap_period_end(struct pmutap_meter *meter, u64 now)
{
	struct pmutap_counter *counter = container_of(meter, struct pmutap_counter, meter);
	u64 weight = meter->weight, late;

	/* With no fixed grid to keep to, the overshoot is simply part of this sample. */
	if (counter->event->interval) {
		weight -= meter->left;
		meter->left = 0;
		tune(counter, now);
	}

	late = advance(counter);
	if (counter->event->keeps_late_periods)
		return weight + late * meter->period;
	pmutap_tally_count(&counter->tally, PMUTAP_SKIPPED_LATE, late);
	return weight;
}

static void count_pending(struct pmutap_counter *counter)
{
	pmutap_tally_count(&counter->tally, PMUTAP_SKIPPED_THROTTLED, counter->period.pending);
	counter->period.pending = 0;
}

void pmutap_period_skip(struct pmutap_meter *meter, enum pmutap_outcome cause)
{
	struct pmutap_counter *counter = container_of(meter, struct pmutap_counter, meter);

	pmutap_assert_context_owner(counter->ctx);
	count_pending(counter);
	/* As for a sample, the overshoot is one with its period, which may still be a first guess. */
	if (counter->event->interval && cause == PMUTAP_SKIPPED_BUSY)
		meter->left = 0;
	pmutap_tally_count(&counter->tally, cause, 1 + advance(counter));
}

void pmutap_period_halt(struct pmutap_meter *meter, bool halted, u64 counting)
{
	struct pmutap_counter *counter = container_of(meter, struct pmutap_counter, meter);

	pmutap_assert_ring_writer(counter->event);
	/* Of a halt, only the time after counting resumed says anything of the rate. */
	if (counter->event->interval) {
		pmutap_counter_advance_time(counter, pmutap_context_time(counter->ctx, local_clock()));
		counter->period.sampled_at = counter->time_running - counting;
		if (halted)
			counter->period.sampled_count = meter->count;
	}
	/* The reader has been told, if the budget has throttled it too. */
	if (counter->throttled)
		return;
	counter->tally.throttles += halted;
	pmutap_write_throttle(&counter->event->encoder, &counter->tally,
			      halted ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE);
}

/* The pause is as many whole periods as have lately gone by in that time. */
void pmutap_throttle(struct pmutap_counter *counter, u64 pause, u64 now)
{
	struct pmutap_meter *meter = &counter->meter;
	u64 triggers = pmutap_tally_triggers(&counter->tally);
	u64 periods = triggers - counter->period.checked_triggers;
	u64 elapsed = now - counter->period.checked_at;
	u64 interval = READ_ONCE(counter->event->interval);

	counter->period.checked_triggers = triggers;
	counter->period.checked_at = now;
	if (!pause)
		return;

	if (meter->config->source->nanoseconds)
		periods = pause / meter->period;
	else
		periods = pause * min_t(u64, periods, U32_MAX) / (elapsed ?: 1);
	/* The sample that begins a pause may have tuned the period to far longer than those. */
	if (interval && !counter->throttled)
		periods = min(periods, pause / interval);
	periods = min(periods, PMUTAP_MAX_PERIOD / meter->period);
	if (!periods)
		return;

	/* Or the next task would take over the period that has just ended, and end it again. */
	if (counter->event->shares_phase)
		pmutap_period_hand_on(counter);
	counter->period.pending = periods;
	meter->left += periods * meter->period;
	if (!counter->throttled) {
		counter->throttled = true;
		counter->tally.throttles++;
		pmutap_write_throttle(&counter->event->encoder, &counter->tally,
				      PERF_RECORD_THROTTLE);
	}
}

void pmutap_unthrottle(struct pmutap_counter *counter, u64 now)
{
	struct pmutap_event *event = counter->event;
	u64 pause = pmutap_budget_debt(counter->budget, event->options.budget, now);

	pmutap_period_skip(&counter->meter, PMUTAP_SKIPPED_THROTTLED);
	pmutap_throttle(counter, pause, now);
	if (counter->period.pending)
		return;

	counter->throttled = false;
	pmutap_write_throttle(&event->encoder, &counter->tally, PERF_RECORD_UNTHROTTLE);
}

void pmutap_throttle_settle(struct pmutap_counter *counter)
{
	struct pmutap_meter *meter = &counter->meter;

	if (counter->period.pending && meter->left > 0) {
		u64 unused = min(counter->period.pending, (meter->left - 1) / meter->period);

		meter->left -= unused * meter->period;
		counter->period.pending -= unused;
	}
	count_pending(counter);
}
