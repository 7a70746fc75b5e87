/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An observer of a thread is a wall clock's counter that sees its waits: one of the thread's own,
 * or one of a CPU's.  All of this is for the owner of both those contexts.
 */
#ifndef PMUTAP_WALL_OBSERVER_H
#define PMUTAP_WALL_OBSERVER_H

#include "counter/counter.h"
#include "encode/sample.h"
#include "event/visibility.h"
#include "wall/wall_event.h"

static inline bool pmutap_observes(const struct pmutap_counter *counter,
				   const struct pmutap_context *ctx)
{
	return counter->event->wall && counter->state == PMUTAP_ON &&
	       pmutap_in_cgroup(counter->event, ctx->task);
}

/* The observer after @counter, or the first, that @ctx has on @cpu: the CPU's, then its own. */
static __always_inline struct pmutap_counter *
pmutap_next_observer(struct pmutap_counter *counter, struct pmutap_context *ctx, unsigned int cpu)
{
	struct pmutap_context *from = counter ? counter->ctx : per_cpu(pmutap_cpu_context, cpu);

	for (;;) {
		if (from->needs & PMUTAP_NEED_WAITS)
			counter = counter ? pmutap_next_on(counter, cpu) : pmutap_first_on(from, cpu);
		if (counter ? pmutap_observes(counter, ctx) : from == ctx)
			return counter;
		if (!counter)
			from = ctx;
	}
}

#define pmutap_for_each_observer(counter, ctx, cpu) \
	for (struct pmutap_counter *counter = pmutap_next_observer(NULL, ctx, cpu); counter; \
	     counter = pmutap_next_observer(counter, ctx, cpu))

/* The counter by which @event would observe @ctx, whatever its state; or NULL. */
static inline struct pmutap_counter *pmutap_counter_for(const struct pmutap_event *event,
							struct pmutap_context *ctx)
{
	return event->task ? pmutap_counter_find(ctx, event) : event->origin;
}

/* What a state earns between @from and @to.  It @began when the thread's total in it was @before. */
static inline u64 pmutap_earned_between(const struct pmutap_counter *counter, u64 before, u64 began,
					u64 from, u64 to)
{
	u64 period = counter->meter.period;

	from = max3(from, began, counter->waits.enabled_since);
	if (from >= to)
		return 0;
	return ((before + to - began) / period - (before + from - began) / period) * period;
}

/* The time in @state, between @from and @end, that earns @counter samples; in whole periods. */
static inline u64 pmutap_earned(const struct pmutap_counter *counter, const struct pmutap_wait *wait,
				enum pmutap_thread_state state, u64 from, u64 end)
{
	u64 woken = pmutap_wait_woken(wait, end);

	if (state == PMUTAP_THREAD_BLOCKED)
		return pmutap_earned_between(counter, wait->blocked, wait->since, from, woken);
	return pmutap_earned_between(counter, wait->runnable, woken, from, end);
}

static inline bool pmutap_wants_causes(const struct pmutap_counter *counter)
{
	return counter->event->options.flags & PMUTAP_F_WAITS;
}

/* A CPU that is going offline has left its context, so it may no longer write to its rings. */
static inline bool pmutap_cpu_may_write(void)
{
	return READ_ONCE(this_cpu_read(pmutap_cpu_context)->cpu) >= 0;
}

/* Until when the budget stops its samples of waits, or zero if it does not. */
u64 pmutap_observer_paused_until(const struct pmutap_counter *counter, u64 now);
/* Charges the budget for a sample that has been in the making since @began, by local_clock(). */
void pmutap_observer_pay(struct pmutap_counter *counter, enum pmutap_wall_cost kind, u64 began);

/* Writes a note: a sample of no period, which is no trigger.  Returns whether it was delivered. */
bool pmutap_observer_note(struct pmutap_counter *counter, struct pt_regs *regs,
			  struct pmutap_sample_extra *extra);

#endif /* PMUTAP_WALL_OBSERVER_H */
