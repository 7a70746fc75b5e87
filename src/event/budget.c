// SPDX-License-Identifier: GPL-2.0-only
/*
 * A session's remaining budget grows by its share of the time that passes, up to a
 * small limit, and shrinks by what its samples cost.  While it is negative, the session
 * is throttled.  So throttling ends when the overload does, and never touches another
 * session.
 */
#include <linux/kernel.h>
#include <linux/time64.h>

#include "cpu/owner.h"
#include "event/budget.h"

#define MILLION		1000000

/* What taking an interrupt costs outside our handler, where it cannot be timed. */
#define ENTRY_COST	500

/* Savings and debts are limited to the earnings of this long. */
#define MEMORY		(100 * NSEC_PER_MSEC)

/* One timed sample pays for a batch, whose length varies so that no event always gets to pay. */
#define MAX_BATCH	64

#define MIN_PAUSE	(2 * NSEC_PER_MSEC)

/*
 * Anyone can open many sessions.  Once together they take more than this, every
 * sample is priced higher, which stops the heavy sessions first.
 */
#define ALL_SESSIONS_SHARE	600000

static DEFINE_PER_CPU(struct pmutap_budget, all_sessions);

static s64 earnings(u64 time, u32 share)
{
	return min_t(u64, time, 2 * MEMORY) * share / MILLION;
}

static void settle_budget(struct pmutap_budget *budget, u32 share, u64 now, u64 cost)
{
	s64 most = earnings(MEMORY, share);
	s64 balance = min(budget->balance + earnings(now - budget->stamp, share), most);

	pmutap_assert_owner();
	budget->balance = max_t(s64, balance - cost, -most);
	budget->stamp = now;
}

static u64 pause_for_debt(const struct pmutap_budget *budget, u32 share)
{
	return budget->balance < 0 ? (u64)-budget->balance * MILLION / share + MIN_PAUSE : 0;
}

u64 pmutap_budget_debt(struct pmutap_budget *budget, u32 share, u64 now)
{
	settle_budget(budget, share, now, 0);
	return pause_for_debt(budget, share);
}

u64 pmutap_budget_pay(struct pmutap_budget *budget, u32 share, u32 cost, u64 now)
{
	struct pmutap_budget *all = raw_cpu_ptr(&all_sessions);
	u64 price = (u64)(cost + ENTRY_COST) * (budget->batch + 1), pause;

	settle_budget(all, ALL_SESSIONS_SHARE, now, price);
	if (all->balance < 0)
		price <<= min_t(u64, -all->balance / NSEC_PER_MSEC, 16);
	settle_budget(budget, share, now, price);

	/* In debt every sample is timed, so that each of the session's events learns of it. */
	pause = pause_for_debt(budget, share);
	budget->batch = pause ? 0 : MAX_BATCH / 2 + pmutap_budget_random(budget) % (MAX_BATCH / 2);
	budget->unpaid = budget->batch;
	return pause;
}
