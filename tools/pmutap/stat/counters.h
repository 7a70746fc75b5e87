/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening and reading the events that `pmutap stat` counts. */
#ifndef PMUTAP_STAT_COUNTERS_H
#define PMUTAP_STAT_COUNTERS_H

#include <stdint.h>

#include "events/backend.h"

/* A measurement that was made @runs times. */
struct series {
	size_t runs;
	double mean;
	double squares;		/* the sum of the squared distances from the mean */
};

void series_add(struct series *series, double value);
/* The standard error of the mean, as a percentage of it. */
double series_error(const struct series *series);

struct counter {
	struct event_spec *spec;
	int event;			/* in the session; negative if the machine lacks it */
	struct pmutap_count before;	/* at the last reading */
	/* Scaled to the whole time; has no runs if it never got a counter. */
	struct series value;
	uint64_t enabled, running;
};

/* Some events on some part of the target; there are several with -A, --per-thread or -G. */
struct counters {
	struct target target;
	int cpu;			/* -1 unless the CPUs are kept apart */
	const char *thread;		/* "COMM-TID", or NULL likewise */
	struct pmutap_session *session;
	struct counter *items;
	size_t count;
	struct series elapsed;		/* nanoseconds */
	uint64_t read_at;
};

void counters_init(struct counters *counters, const struct target *target, struct event_spec *specs,
		   size_t count);
/* Open the events for one run, of the command @child if there is one. */
__must_check int counters_open(struct counters *counters, struct backend *backend, pid_t child,
			       bool starts_on_exec);
void counters_close(struct counters *counters);
/*
 * Read the events, and add what they have counted since the last reading to each series, as
 * one more run.
 */
__must_check int counters_read(struct counters *counters);
void counters_forget(struct counters *counters);

#endif
