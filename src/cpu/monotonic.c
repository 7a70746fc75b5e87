// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/sched/clock.h>

#include "cpu/monotonic.h"

/* Nanoseconds of change that may be no more than the noise of reading one clock after the other. */
#define SKEW_NOISE	250

/* The clocks usually drift by some millionths, but by up to a tenth while NTP corrects the time. */
#define MAX_SKEW_LIFE	NSEC_PER_MSEC
#define MIN_SKEW_LIFE	(4 * NSEC_PER_USEC)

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
	u64 drift;

	if (abs(ns - skew->ns) > SKEW_NOISE)
		ns = max(ns, read_skew());
	drift = abs(ns - skew->ns);
	if (drift > SKEW_NOISE)
		skew->ns = ns;
	/* At this rate, the next drift will be no more than twice the noise. */
	skew->life = clamp_t(u64, min_t(u64, now - skew->measured_at, NSEC_PER_SEC) * 2 * SKEW_NOISE /
				  max_t(u64, drift, SKEW_NOISE), MIN_SKEW_LIFE, MAX_SKEW_LIFE);
	skew->measured_at = now;
}
