/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TORTURE_H
#define TORTURE_H

#include <linux/pmutap.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#include "event.h"
#include "system.h"

#define NR_VICTIMS	4
#define NR_CGROUPS	3
#define NR_TRACEPOINTS	3

enum source {
	DIRECT,
	SHARED,
	TIMER,
	SOFTWARE,
	NMI_CLOCK,
	WALL_CLOCK,
	TRACEPOINT,
	PAGE_FAULTS,
	NR_SOURCES,
};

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
	CGROUP_MOVES,
	RIVAL_WALLS,
	TABLES,
	PLAIN_TABLES,
	NR_DEEDS,
};

/* Shared by every process of the run. */
struct arena {
	atomic_bool stop;
	atomic_int victims[NR_VICTIMS];
	atomic_ulong deeds[NR_DEEDS];
	atomic_ulong opens_of[NR_SOURCES];
	/* DIRECT or SHARED.  On x86 each shuts the other out, so they take turns. */
	atomic_int way;
	atomic_int nr_walls;

	/* Found out once, since each takes a debug kernel as long as an open does. */
	bool has[NR_SOURCES];
	bool real_time;
	int nr_cpus;
	int cgroups[NR_CGROUPS];
	long tracepoints[NR_TRACEPOINTS];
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

/* Rests @times as long as has passed since @began, and @more; or until the round ends. */
static inline void rest_after(__u64 began, unsigned int times, __u64 more)
{
	__u64 now = now_ns(), end = now + times * (now - began) + more;

	for (; now < end && !arena->stop; now = now_ns())
		sleep_ns(end - now < 200 * MSEC ? end - now : 200 * MSEC);
}

/* An event that a client may try to open. */
struct wish {
	enum source source;
	struct perf_event_attr attr;
	struct pmutap_options options;
	struct open_request request;
};

void find_sources(void);
void choose_event(__u64 *seed, struct wish *wish);

void load_random_table(__u64 *seed);

void make_cgroups(void);
void remove_cgroups(void);

/* Each runs until arena->stop, and dies if it sees anything wrong. */
void run_client(__u64 seed);
void run_plain_client(__u64 seed);
void run_victims(__u64 seed);
void run_power(__u64 seed);
void run_cgroups(__u64 seed);

#endif /* TORTURE_H */
