/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_EVENT_BUDGET_H
#define PMUTAP_EVENT_BUDGET_H

#include <linux/hash.h>
#include <linux/percpu.h>

/* What a session may still spend on one CPU.  It belongs to that CPU's owner. */
struct pmutap_budget {
	int unpaid;		/* samples that may be taken before the next is timed */
	u32 batch;		/* how many that was */
	s64 balance;		/* nanoseconds */
	u64 stamp;
	u64 random;		/* see pmutap_budget_random() */
};

/* Evenly spread and quick, for jitter; not for secrets. */
static inline u32 pmutap_budget_random(struct pmutap_budget *budget)
{
	budget->random += GOLDEN_RATIO_64;
	return (budget->random ^ budget->random >> 31) * (GOLDEN_RATIO_64 >> 1 | 1) >> 32;
}

/**
 * struct pmutap_sample_cost - what one counter's samples take, in nanoseconds
 * @last: the last one that was timed
 * @hidden: time outside the handler that a livelock revealed; charged with the next
 * @fingerprint: a hash of the interrupted registers, by which a livelock is recognised
 */
struct pmutap_sample_cost {
	u32 last;
	u32 hidden;
	u32 fingerprint;
};

/*
 * Pays for the samples since the last payment, one of which took @cost
 * nanoseconds.  @share is in millionths of the CPU.  Returns how many nanoseconds the
 * session should now go without samples.  Safe in an NMI.
 */
u64 pmutap_budget_pay(struct pmutap_budget *budget, u32 share, u32 cost, u64 now);
/* The same, with nothing to pay. */
u64 pmutap_budget_debt(struct pmutap_budget *budget, u32 share, u64 now);

#endif /* PMUTAP_EVENT_BUDGET_H */
