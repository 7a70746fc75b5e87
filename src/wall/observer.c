// SPDX-License-Identifier: GPL-2.0-only
#include "event/budget.h"
#include "wall/observer.h"

#define MAX_WAIT_COST	NSEC_PER_MSEC

static struct pmutap_budget *budget_here(const struct pmutap_counter *counter)
{
	return this_cpu_ptr(counter->event->session->budgets);
}

u64 pmutap_observer_paused_until(const struct pmutap_counter *counter, u64 now)
{
	struct pmutap_budget *budget = budget_here(counter);
	u64 pause = 0;

	if (now < counter->waits.throttled_until)
		return counter->waits.throttled_until;
	if (budget->balance < 0)
		pause = pmutap_budget_debt(budget, counter->event->options.budget, now);
	return pause ? now + pause : 0;
}

/* As in sample/overflow.c, one sample pays for a batch, at the lesser of the last two costs. */
void pmutap_observer_pay(struct pmutap_counter *counter, enum pmutap_wall_cost kind, u64 began)
{
	struct pmutap_event *event = counter->event;
	u64 now;
	u32 cost;

	if (--budget_here(counter)->unpaid >= 0)
		return;
	now = local_clock();
	cost = min_t(u64, now - began, MAX_WAIT_COST);
	pmutap_budget_pay(budget_here(counter), event->options.budget,
			  min_t(u32, cost, READ_ONCE(event->wall->costs[kind]) ?: cost), now);
	WRITE_ONCE(event->wall->costs[kind], cost);
}

bool pmutap_observer_note(struct pmutap_counter *counter, struct pt_regs *regs,
			  struct pmutap_sample_extra *extra)
{
	enum pmutap_outcome outcome;

	pmutap_assert_ring_writer(counter->event);
	extra->misc = PMUTAP_RECORD_MISC_NOTE;
	outcome = pmutap_sample_write(&counter->event->encoder, &counter->tally, regs, 0,
				      local_clock(), extra);
	if (outcome == PMUTAP_LOST_FULL || outcome == PMUTAP_LOST_PAUSED)
		counter->tally.records_lost++;
	return outcome == PMUTAP_DELIVERED;
}
