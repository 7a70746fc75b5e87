/* SPDX-License-Identifier: GPL-2.0-only */
/* How long a counter's periods are.  For the holder of its context; safe in an NMI. */
#ifndef PMUTAP_COUNTER_PERIOD_H
#define PMUTAP_COUNTER_PERIOD_H

#include "event/event.h"

/* Starts afresh with @period, or with none if that is zero.  The counter is not running. */
void pmutap_period_set(struct pmutap_counter *counter, u64 period);
/* The period that an event's first counter starts with; sets the event's interval. */
u64 pmutap_period_initial(struct pmutap_event *event);

/* For a new copy or thread, whose first period may have to be cut short. */
void pmutap_period_stagger(struct pmutap_counter *counter);

/* If its event shares a phase: before a counter starts, and after it has stopped. */
void pmutap_period_take_over(struct pmutap_counter *counter);
void pmutap_period_hand_on(struct pmutap_counter *counter);

u64 __pmutap_period_end(struct pmutap_counter *counter);

/* A period has ended: begins the next, and returns the weight of the sample. */
static __always_inline u64 pmutap_period_end(struct pmutap_counter *counter)
{
	s64 left = counter->meter.left + counter->meter.weight;

	if (unlikely(counter->event->varies) || unlikely(left <= 0))
		return __pmutap_period_end(counter);
	counter->meter.left = left;
	return counter->meter.weight;
}

/* A meter's skip callback. */
void pmutap_period_skip(struct pmutap_meter *meter, enum pmutap_outcome cause);

/* Its halted callback. */
void pmutap_period_halt(struct pmutap_meter *meter, bool halted);

/* Lets about @pause nanoseconds go by before the next sample, if that is not zero. */
void pmutap_throttle(struct pmutap_counter *counter, u64 pause, u64 now);
/* The pause has run out, with a period that is skipped too: ends it, or renews it. */
void pmutap_unthrottle(struct pmutap_counter *counter, u64 now);
/* Cuts a pause short, and counts the periods that it has covered. */
void pmutap_throttle_settle(struct pmutap_counter *counter);

#endif /* PMUTAP_COUNTER_PERIOD_H */
