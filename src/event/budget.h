/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The budget limits how much of a CPU's time one session's samples may take.  It does
 * the job of perf's kernel.perf_cpu_time_max_percent, but for each session separately.
 */
#ifndef PMUTAP_EVENT_BUDGET_H
#define PMUTAP_EVENT_BUDGET_H

#include <linux/hash.h>
#include <linux/percpu.h>

/* A session's budget on one CPU.  Only that CPU's owner may use it. */
struct pmutap_budget {
	int unpaid;		/* samples that may be taken before the next is timed */
	u32 batch;		/* what "unpaid" was at the start of this batch */
	s64 balance;		/* the remaining budget, in nanoseconds */
	u64 stamp;		/* local_clock() when "balance" was last updated */
	u64 random;		/* see pmutap_budget_random() */
};

/* A random number for jitter.  It is evenly spread and quick, but no good for secrets. */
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
 * Only one sample in a batch is timed.  This charges the whole batch at that sample's
 * @cost in nanoseconds.  @share is the session's share of the CPU, in millionths.
 * Returns for how many nanoseconds the session should now take no samples.  Safe in an
 * NMI.
 */
u64 pmutap_budget_pay(struct pmutap_budget *budget, u32 share, u32 cost, u64 now);
/* Returns the same, without charging anything. */
u64 pmutap_budget_debt(struct pmutap_budget *budget, u32 share, u64 now);

#endif /* PMUTAP_EVENT_BUDGET_H */
