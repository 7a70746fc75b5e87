/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One perf client, measured on the kernel's perf and on the module.  Only
 * open_event() knows which of the two it is talking to.
 *
 * Each measurement runs in a process of its own, pinned to one CPU, and leaves
 * its descriptors, mappings and threads for exit to clear away.
 */
#ifndef BENCH_H
#define BENCH_H

#include "lib/event.h"
#include "lib/load.h"
#include "lib/ring.h"
#include "lib/system.h"
#include "qemu/trace/marks.h"

/* On the module, CYCLES is the direct way.  On perf, SHARED_CYCLES is no different. */
enum source { CYCLES, SHARED_CYCLES, CPU_CLOCK, NMI_CLOCK, WALL_CLOCK, WALL_LIGHT, WALL_WAITS };

/* What a row varies. */
struct setup {
	enum source source;
	int chain;		/* entries in each call chain */
	int threads;		/* sleeping threads that inherit the event */
	bool every_cpu;		/* one event for each CPU, as perf record opens */
	bool tables;		/* the module walks the chain by unwind tables */
	bool frequency;		/* as the recorders sample, unless given a period */
	bool settled;		/* the sleepers' stacks have been read before the measurement */
	bool bpf;		/* attach a program that keeps every sample */
};

struct context {
	bool module;		/* measure the module, not the kernel's perf */
	bool emulated;		/* a nanosecond is an instruction */
	int cpu;		/* where the measurement runs */
	int other_cpu;		/* another one, or -1 */
	__u64 flags;		/* PMUTAP_F_*, for the module's events */
};

extern struct context bench;

/* main.c: end this measurement without a figure. */
void unavailable(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
void fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* client.c */
struct tally {
	struct ring ring;
	int fd;
	__u64 samples;
	__u64 lost;
	__u64 last_time;	/* of the latest sample */
	__u64 last_chain;	/* entries in the latest call chain from spin() */
};

struct perf_event_attr counter_attr(enum source source);
int open_event(struct perf_event_attr *attr, enum source source, pid_t pid, int cpu);
int open_observer(struct perf_event_attr *attr, const struct setup *setup);
struct tally map_ring(int fd, size_t bytes);
void drain(struct tally *tally);
void attach_bpf(int fd);

/* measure.c */
typedef double (*trial_fn)(void *arg);

__u64 busy_time(void);
void trace_units(__u64 count);
void run_in_real_time(void);
double median(double *values, int count);
double typical(trial_fn trial, void *arg);
double baseline(trial_fn trial, void *arg);
double typical_for(const struct setup *setup, trial_fn trial, void *arg);
void start_sleepers(int count);
void run_command(const char *const argv[]);

/* The rows, by file. */
double sample_cost(const struct setup *setup);
double sample_accesses(const struct setup *setup);
double sample_rate(const struct setup *setup);
double sample_rate_for_a_tenth(const struct setup *setup);
double wakeup_latency(const struct setup *setup);
double sleepers_share(const struct setup *setup);

double read_cost(const struct setup *setup);
double read_floor(const struct setup *setup);
double remote_read_cost(const struct setup *setup);
double interval_cost(const struct setup *setup);
double user_read_cost(const struct setup *setup);

double switch_cost(const struct setup *setup);
double bystander_cost(const struct setup *setup);
double wall_switch_cost(const struct setup *setup);
double unused_switch_time(const struct setup *setup);
double unused_syscall_time(const struct setup *setup);

double event_memory(const struct setup *setup);
double task_memory(const struct setup *setup);

double record_xz_cost(const struct setup *setup);
double record_true_time(const struct setup *setup);

#endif
