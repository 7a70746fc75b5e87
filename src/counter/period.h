/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How long a counter's sampling periods are.  Except where noted, these are for the
 * owner of its context, and safe in an NMI.
 */
#ifndef PMUTAP_COUNTER_PERIOD_H
#define PMUTAP_COUNTER_PERIOD_H

#include "source/source.h"

struct pmutap_counter;
struct pmutap_event;

/**
 * struct pmutap_period - what frequency mode and throttling remember of a counter
 * @slowed: the last sample found the event much rarer than before
 * @sampled_at: the counter's running time at that sample
 * @sampled_count: its meter's count then
 * @checked_at: local_clock() when the budget was last consulted
 * @checked_triggers: how many periods had ended by then
 * @pending: periods that the current throttling covers, not yet counted as skipped
 */
struct pmutap_period {
	bool slowed;
	u64 sampled_at;
	u64 sampled_count;
	u64 checked_at, checked_triggers;
	u64 pending;
};

/* For open: the period of the event's first counter.  In frequency mode, sets its interval. */
u64 pmutap_period_initial(struct pmutap_event *event);

/* Starts afresh with @period, or with none if that is zero.  The counter is not running. */
void pmutap_period_set(struct pmutap_counter *counter, u64 period);

/* Sets the meter's count to zero, which disturbs neither its period nor its tuning. */
void pmutap_period_reset_count(struct pmutap_counter *counter);

/* Cuts a new counter's first period short, if its event asks for that. */
void pmutap_period_stagger(struct pmutap_counter *counter);

/* If its event shares a phase (see event/phase.h): before it starts, and after it has stopped. */
void pmutap_period_take_over(struct pmutap_counter *counter);
void pmutap_period_hand_on(struct pmutap_counter *counter);

u64 __pmutap_period_end(struct pmutap_meter *meter, u64 now);

/*
 * A period of a counter's @meter has ended.  Begins the next, and returns the weight of
 * the sample.  @varies is the field of that name in the counter's event.
 */
static __always_inline u64 pmutap_period_end(struct pmutap_meter *meter, bool varies, u64 now)
{
	s64 left = meter->left + meter->weight;

	if (unlikely(varies) || unlikely(left <= 0))
		return __pmutap_period_end(meter, now);
	meter->left = left;
	return meter->weight;
}

/* The "skip" and "halted" callbacks of struct pmutap_meter. */
void pmutap_period_skip(struct pmutap_meter *meter, enum pmutap_outcome cause);
void pmutap_period_halt(struct pmutap_meter *meter, bool halted, u64 counting);

/* Lets about @pause nanoseconds go by before the next sample, if that is not zero. */
void pmutap_throttle(struct pmutap_counter *counter, u64 pause, u64 now);
/*
 * For the first period that ends after a pause, which is skipped too.  Ends the throttling,
 * or begins another pause if the budget is still overdrawn.
 */
void pmutap_unthrottle(struct pmutap_counter *counter, u64 now);
/* Cuts a pause short, and counts the periods that it has covered so far as skipped. */
void pmutap_throttle_settle(struct pmutap_counter *counter);

#endif /* PMUTAP_COUNTER_PERIOD_H */
