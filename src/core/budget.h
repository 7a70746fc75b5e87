/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_CORE_BUDGET_H
#define PMUTAP_CORE_BUDGET_H

#include <linux/kref.h>
#include <linux/percpu.h>

/* One sample in this many is timed, and pays for them all. */
#define PMUTAP_BUDGET_BATCH	32

/* What a session may still spend on one CPU.  It belongs to that CPU's owner. */
struct pmutap_budget {
	int unpaid;		/* samples that may be taken before the next is timed */
	u32 last_cost;
	s64 balance;		/* nanoseconds */
	u64 stamp;
	u64 random;		/* the state of its jitter */
};

struct pmutap_session {
	struct kref ref;
	struct pmutap_budget __percpu *budgets;
};

/* These may sleep. */
struct pmutap_session *pmutap_session_create(void);
void pmutap_session_put(struct pmutap_session *session);

/*
 * Pays for the samples since the last payment, one of which ran from @began to
 * @now.  @share is in millionths of the CPU.  Returns how many nanoseconds the
 * session should now go without samples.  Safe in an NMI.
 */
u64 pmutap_budget_pay(struct pmutap_budget *budget, u32 share, u64 began, u64 now);
/* The same, with nothing to pay. */
u64 pmutap_budget_debt(struct pmutap_budget *budget, u32 share, u64 now);

#endif /* PMUTAP_CORE_BUDGET_H */
