/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading clocks, and deadlines in nanoseconds of CLOCK_MONOTONIC. */
#ifndef PMUTAP_UTIL_CLOCK_H
#define PMUTAP_UTIL_CLOCK_H

#include <limits.h>
#include <stdint.h>
#include <time.h>

#include "util/macros.h"

#define NEVER	UINT64_MAX

/* Zero if @clock cannot be read. */
static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) ? 0 : now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* What to add to a time of now_ns() to get that of @clock. */
static inline uint64_t clock_shift(clockid_t clock)
{
	return clock == CLOCK_MONOTONIC ? 0 : clock_ns(clock) - now_ns();
}

/* The time @span from now, where a span of zero means no limit. */
static inline uint64_t deadline_in(uint64_t span)
{
	return span ? now_ns() + span : NEVER;
}

/* A timeout for poll(2) that does not end before @deadline. */
static inline int ms_until(uint64_t deadline)
{
	uint64_t now = now_ns();

	if (deadline <= now)
		return 0;
	return min((deadline - now - 1) / NSEC_PER_MSEC + 1, (uint64_t)INT_MAX);
}

#endif
