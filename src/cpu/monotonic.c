// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>
#include <linux/sched/clock.h>
#include <linux/timekeeping.h>

#include "cpu/monotonic.h"

/* Nanoseconds of change that may be no more than the noise of reading one clock after the other. */
#define SKEW_NOISE	250

DEFINE_PER_CPU(struct pmutap_skew, pmutap_skew);

static s64 read_skew(void)
{
	u64 monotonic = ktime_get_mono_fast_ns();

	return monotonic - local_clock();
}

/*
 * A timer's period and its count would part a little at each change, so noise is ignored.  An
 * NMI or a hypervisor between the two readings makes the result too small, so a change is
 * measured twice.
 */
void pmutap_skew_measure(struct pmutap_skew *skew, u64 now)
{
	s64 ns = read_skew();

	if (abs(ns - skew->ns) > SKEW_NOISE)
		skew->ns = max(ns, read_skew());
	skew->measured_at = now;
}
