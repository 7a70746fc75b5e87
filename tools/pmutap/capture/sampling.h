/* SPDX-License-Identifier: GPL-2.0-only */
/* How to sample: the options that record and top share, and what they mean for an event. */
#ifndef PMUTAP_CAPTURE_SAMPLING_H
#define PMUTAP_CAPTURE_SAMPLING_H

#include <stdint.h>

#include "bpf/bpf_filter.h"
#include "events/counter_mode.h"

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
};

/* Zero always stands for the default. */
struct sampling {
	enum backend_choice backend;
	enum pmutap_counters counters;
	struct spec_list events;
	uint64_t frequency, period;
	enum call_graph call_graph;
	uint32_t max_stack, stack_bytes;
	uint32_t ring_pages;
	uint32_t wakeup_bytes;		/* in a ring, that wake its reader */
	uint32_t budget;
	bool background, no_jitter;
	bool overwrite, paused;
	bool long_lived;		/* it may well go on for hours */
	struct cpu_list pacers;
	bool idle_rate_given, light;
	uint64_t idle_rate, min_wait;
	struct bpf_filter *bpf;
};

enum {
	OPT_BACKEND = 256,
	OPT_COUNTERS,
	OPT_CALL_GRAPH,
	OPT_NO_JITTER,
	OPT_BUDGET,
	OPT_BACKGROUND,
	OPT_PACERS,
	OPT_IDLE_RATE,
	OPT_LIGHT,
	OPT_MIN_WAIT,
	OPT_SAMPLING_END,
};

#define SAMPLING_SHORT_OPTIONS	"e:F:c:gm:"

extern const struct option sampling_options[];

#define SAMPLING_HELP \
	"  -e, --event EVENT,...   by default the best of cycles, nmi-clock and cpu-clock\n" \
	"  -F, --freq HZ|max       samples a second (4000; wall-clock 100; dwarf 1000)\n" \
	"  -c, --count N           or one sample in N events; clocks count nanoseconds\n" \
	"  -g                      call chains, by frame pointers\n" \
	"      --call-graph HOW    fp[,DEPTH], or dwarf[,BYTES] for code without them\n" \
	"      --no-jitter         keep every period the same\n" \
	"      --budget PERCENT    of each CPU that sampling may take (25)\n" \
	"      --background        a budget of 1%, at 100 Hz and at most 1000\n" \
	"      --pacers LIST       nmi-clock: the CPUs that send the NMIs\n" \
	"      --idle-rate HZ      wall-clock: for threads that stay off the CPU (1; 0: as -F)\n" \
	"      --light             wall-clock: no sweep; report a wait when it ends\n" \
	"      --min-wait TIME     --light, leaving out shorter waits\n" \
	"  -m, --mmap-pages SIZE   of each CPU's ring: pages, or bytes as in 4M\n" \
	COUNTERS_HELP \
	BACKEND_HELP

/* Returns false if @option is not one of the above. */
bool sampling_option(struct sampling *sampling, int option, const char *arg);
/* After the options: refuse those that contradict each other. */
void sampling_check(const struct sampling *sampling);
bool sampling_uses_clock(const struct sampling *sampling, enum pmutap_clock clock);
/* Refuse what @backend cannot do. */
void sampling_check_backend(const struct sampling *sampling, const struct backend *backend);

/* For struct pmutap_options. */
uint32_t sampling_budget(const struct sampling *sampling);
/* Set the rate and the contents of @spec's samples, and the module's @options for it. */
void sampling_configure(const struct sampling *sampling, const struct backend *backend,
			struct event_spec *spec, struct pmutap_options *options);

#endif
