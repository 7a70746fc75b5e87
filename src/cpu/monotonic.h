/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counters keep time by local_clock(), and timers and waits by CLOCK_MONOTONIC.  Reading both
 * at each switch or sample would be much of its cost, and would give two instants where one is
 * meant.  So each CPU remembers how far the two are apart.
 */
#ifndef PMUTAP_CPU_MONOTONIC_H
#define PMUTAP_CPU_MONOTONIC_H

#include "cpu/owner.h"

struct pmutap_skew {
	u64 measured_at;	/* by local_clock() */
	u64 life;		/* how long it may be used */
	s64 ns;
};

DECLARE_PER_CPU(struct pmutap_skew, pmutap_skew);

void pmutap_skew_measure(struct pmutap_skew *skew, u64 now);

/* For the CPU's owner: CLOCK_MONOTONIC at @now, which local_clock() has just given. */
static __always_inline u64 pmutap_monotonic_at(u64 now)
{
	struct pmutap_skew *skew = raw_cpu_ptr(&pmutap_skew);

	pmutap_assert_owner();
	if (unlikely(now - skew->measured_at > skew->life))
		pmutap_skew_measure(skew, now);
	return now + skew->ns;
}

#endif /* PMUTAP_CPU_MONOTONIC_H */
