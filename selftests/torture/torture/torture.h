/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TORTURE_H
#define TORTURE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#include "system.h"

#define NR_VICTIMS	4

/* What the run has done, so that a run that did nothing fails. */
enum deed {
	OPENS,
	PLAIN_OPENS,
	PERF_OPENS,
	SAMPLES,
	BALANCES,
	HANDOVERS,
	BIRTHS,
	UNPLUGS,
	SUSPENDS,
	NR_DEEDS,
};

/* Shared by every process of the run. */
struct arena {
	atomic_bool stop;
	atomic_int victims[NR_VICTIMS];
	atomic_ulong deeds[NR_DEEDS];
};

extern struct arena *arena;

static inline unsigned int pick(__u64 *seed, unsigned int choices)
{
	return (random_next(seed) >> 16) % choices;
}

static inline bool one_in(__u64 *seed, unsigned int n)
{
	return !pick(seed, n);
}

/* Each runs until arena->stop, and dies if it sees anything wrong. */
void run_client(__u64 seed);
void run_plain_client(__u64 seed);
void run_victims(__u64 seed);
void run_power(__u64 seed);

#endif /* TORTURE_H */
