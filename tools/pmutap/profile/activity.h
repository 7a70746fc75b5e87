/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a thread or a CPU was doing at a given time, by a history.
 *
 * A wait of a period or more always earns a sample, so all of those are known, exactly.  The rest
 * of a thread's time, its running and its shorter waits, is only sampled: the nearest sample has
 * to stand for it.
 */
#ifndef PMUTAP_PROFILE_ACTIVITY_H
#define PMUTAP_PROFILE_ACTIVITY_H

#include "profile/history.h"

/* A long wait, or a sample; a sample's span is an instant. */
struct activity {
	int owner;			/* a tid, a CPU, or the pid that has a GIL */
	enum pmutap_thread_state state;
	struct time_span span;
	const struct thread_label *thread;
	const struct kept_stack *stack;
	struct wait *wait;		/* NULL if it was running */
};

/* By owner, and then by time. */
struct activity_list {
	struct activity *items;
	size_t count, capacity;
};

struct activities {
	uint64_t period;
	struct activity_list long_waits, samples, on_cpu;
	struct activity_list long_gil_waits, gil_samples;	/* those in which Python's GIL was held */
};

void activities_init(struct activities *all, const struct history *history, const struct event *event);
void activities_free(struct activities *all);

bool thread_is_sampled(const struct activities *all, int tid);
/*
 * What the thread was doing at @time, by what it did within @window.  If that gives NULL, *@brief
 * says whether the time is merely too short to have a sample.
 */
const struct activity *thread_activity(const struct activities *all, int tid, uint64_t time,
				       struct time_span window, bool *brief);
/* What ran on @cpu at @time, while the thread @tid waited for it; or NULL. */
const struct activity *cpu_activity(const struct activities *all, int cpu, uint64_t time, int tid);
/* What the holder of the GIL was doing at @time, while @waiter wanted it; or NULL. */
const struct activity *gil_activity(const struct activities *all, const struct thread_label *waiter,
				    uint64_t time);

#endif
