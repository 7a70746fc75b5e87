/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How to sample, as the user asked, and the attributes and module options that follow for
 * an event.
 */
#ifndef PMUTAP_CAPTURE_SAMPLING_H
#define PMUTAP_CAPTURE_SAMPLING_H

#include <stdint.h>

#include <time.h>

#include "bpf/bpf_filter.h"
#include "events/counter_mode.h"

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_BEST,	/* until sampling_choose_walk() */
	CALL_GRAPH_TABLE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
};

/* As a frequency: the highest that the backend allows. */
#define FASTEST		UINT64_MAX

/* Zero always stands for the default. */
struct sampling {
	enum backend_choice backend;
	enum pmutap_counters counters;
	struct spec_list events;
	uint64_t frequency, period;
	enum call_graph call_graph;
	uint32_t max_stack, stack_bytes;
	bool copies_stacks;		/* every sample has a copy of the stack */
	uint32_t ring_pages;
	uint32_t wakeup_bytes;		/* wake the reader when a ring holds this much */
	uint32_t budget;
	bool background, no_jitter;
	bool overwrite, paused;
	bool keeps_tables;		/* in the build-id cache */
	bool describes_waits;		/* whoever reads the rings can deal with notes */
	bool spares_jvms;		/* none is asked for its map */
	bool long_lived;		/* it may well go on for hours */
	const char *default_mode;	/* see spec_default_mode() */
	bool cgroups;			/* each sample names its thread's */
	bool switches;			/* write a record of each context switch */
	bool clock_given;
	clockid_t clock;
	struct cpu_list pacers;
	bool idle_rate_given, light;
	uint64_t idle_period, min_wait;
	struct bpf_filter *bpf;
};

/* By default a clock that, unlike perf's own, can be read from user space. */
static inline clockid_t sampling_clock(const struct sampling *sampling)
{
	return sampling->clock_given ? sampling->clock : CLOCK_MONOTONIC;
}

/* The fixed period of @spec, or zero if it is sampled by frequency. */
uint64_t sampling_period(const struct sampling *sampling, const struct event_spec *spec);

bool sampling_uses_clock(const struct sampling *sampling, enum pmutap_clock clock);
/* Fail if @sampling asks for something that @backend cannot do. */
__must_check int sampling_check_backend(const struct sampling *sampling,
					const struct backend *backend);

/* Settle how call chains are walked on @backend, and tell the user of any fall-back. */
__must_check int sampling_choose_walk(struct sampling *sampling, const struct backend *backend);

/* How much of the stack each sample copies. */
uint32_t sampling_stack_bytes(const struct sampling *sampling);

/* The CPU budget in the units of struct pmutap_options, or zero for the module's default. */
uint32_t sampling_budget(const struct sampling *sampling);
/* Set the rate and the contents of @spec's samples, and the module's @options for it. */
void sampling_configure(const struct sampling *sampling, const struct backend *backend,
			struct event_spec *spec, struct pmutap_options *options);

#endif
