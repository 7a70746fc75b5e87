/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that record and top share for how to sample.  A bad one ends the program. */
#ifndef PMUTAP_COMMANDS_SAMPLING_OPTIONS_H
#define PMUTAP_COMMANDS_SAMPLING_OPTIONS_H

#include "capture/sampling.h"
#include "commands/option.h"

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
	OPT_NO_JVM_MAP,
	OPT_ALL_USER,
	OPT_ALL_KERNEL,
	OPT_ALL_CGROUPS,
	OPT_SAMPLING_END,
};

#define SAMPLING_SHORT_OPTIONS	"e:F:c:gm:"

extern const struct option sampling_options[];

#define SAMPLING_HELP \
	"  -e, --event EVENT,...   by default the best of cycles, nmi-clock and cpu-clock\n" \
	"  -F, --freq HZ|max       samples a second (4000; wall-clock 100; stack copies 1000)\n" \
	"  -c, --count N           or one sample in N events; clocks count nanoseconds\n" \
	"  -g                      call chains, as whole as can be had\n" \
	"      --call-graph HOW    by table[,DEPTH], fp[,DEPTH] or dwarf[,BYTES]\n" \
	"      --all-user          only user space, unless an event says otherwise\n" \
	"      --all-kernel        only the kernel, likewise\n" \
	"      --all-cgroups       keep each sample's cgroup, for --sort cgroup\n" \
	"      --no-jvm-map        do not ask a JVM that you name for its methods' names\n" \
	"      --no-jitter         keep every period the same\n" \
	"      --budget PERCENT    of each CPU that sampling may take (25)\n" \
	"      --background        a budget of 1%, at 100 Hz and at most 1000\n" \
	"      --pacers LIST       nmi-clock: the CPUs that send the NMIs\n" \
	"      --idle-rate HZ      wall-clock: for threads that stay off the CPU (1; 0: as -F)\n" \
	"      --light             wall-clock: sample a wait only when it ends\n" \
	"      --min-wait TIME     --light, leaving out waits shorter than, say, 5ms\n" \
	"  -m, --mmap-pages SIZE   of each CPU's ring: pages, or bytes as in 4M\n" \
	COUNTERS_HELP \
	BACKEND_HELP

/* Returns false if @option is not one of the above. */
bool sampling_option(struct sampling *sampling, int option, const char *arg);
/* Call this after the last option.  It refuses options that contradict each other. */
void sampling_check(const struct sampling *sampling);

#endif
