// SPDX-License-Identifier: GPL-2.0-only
/* The table of rows, and the running and printing of each. */
#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"
#include "lib/child.h"

#define MAX_SAMPLE_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"

#ifdef __aarch64__
#define ARM64	true
#else
#define ARM64	false
#endif

typedef double (*measure_fn)(const struct setup *setup);

struct row {
	const char *name;
	const char *what;
	measure_fn measure;
	struct setup setup;
	const char *unit;	/* NULL for instructions, or nanoseconds */
	const char *target;
	measure_fn floor;	/* the part that the module cannot avoid */
};

static const struct row rows[] = {
	{ "sample", "a cycles sample: IP, TID, TIME, PERIOD", sample_cost,
	  .target = ARM64 ? "<= 0.37" : "<= 0.44" },
	/* Before any dearer sample: perf remembers their cost, and would lower its limit. */
	{ "rate-tenth", "samples for 10% of a CPU, with reader", sample_rate_for_a_tenth,
	  .unit = "/s" },
	{ "rate", "samples until the default limit", sample_rate, .unit = "/s",
	  .target = ">= 2.50" },
	{ "sample-freq", "at 10 kHz; pmutap: with jitter", sample_cost, { .frequency = true } },
	{ "sample-shared", "a sample from the kernel's counter", sample_cost, { SHARED_CYCLES },
	  .target = ARM64 ? NULL : "<= 0.68" },
	{ "registers", "register accesses for a sample", sample_accesses, .unit = "times",
	  .target = "<  1.00" },
	{ "registers-shared", "from the kernel's counter", sample_accesses, { SHARED_CYCLES },
	  .unit = "times" },
	{ "sample-chain", "with a 36-entry call chain", sample_cost, { .chain = 36 },
	  .target = ARM64 ? "<= 0.28" : NULL },
	{ "sample-table", "by tables; perf: by frame pointers", sample_cost,
	  { .chain = 36, .tables = true }, .target = "<= 0.60" },
	{ "chain-shared", "from the kernel's counter", sample_cost, { SHARED_CYCLES, .chain = 36 } },
	{ "sample-bpf", "with a BPF program that keeps it", sample_cost, { .bpf = true },
	  .target = "<= 0.50" },
	{ "sample-clock", "a cpu-clock sample", sample_cost, { CPU_CLOCK }, .target = "<= 0.52" },
	{ "sample-nmi", "an nmi-clock sample; perf: cpu-clock", sample_cost, { NMI_CLOCK },
	  .target = "<= 1.10" },
	{ "wakeup", "from a sample to its reader", wakeup_latency, .target = "<= 1.20" },
	{ "read", "read() of a running counter", read_cost, .target = "<= 0.60",
	  .floor = read_floor },
	{ "read-shared", "of the kernel's counter", read_cost, { SHARED_CYCLES } },
	{ "read-remote", "read() from another CPU", remote_read_cost, .target = "<= 2.50" },
	{ "read-interval", "6 events on every CPU, as stat -a -I", interval_cost, .target = "<= 0.70" },
	{ "read-user", "a counter read in user space", user_read_cost },
	{ "switch", "a pipe round trip of a counted task", switch_cost, .target = "<= 0.22",
	  .floor = bystander_cost },
	{ "switch-shared", "counted by the kernel's counter", switch_cost, { SHARED_CYCLES } },
	{ "switch-bystander", "of two tasks, while a third is counted", bystander_cost },
	{ "unused-switch", "a whole round trip; perf: no module", unused_switch_time,
	  .target = "== 1.00" },
	{ "unused-syscall", "a whole system call; perf: no module", unused_syscall_time,
	  .target = "== 1.00" },
	{ "memory-event", "kernel memory for an event", event_memory, .unit = "bytes" },
	{ "memory-task", "for a thread that inherits one", task_memory, .unit = "bytes" },
	{ "record-xz", "record -g -F 10000 on xz, all included", record_xz_cost, .unit = "ms",
	  .target = "<= 0.50" },
	{ "record-true", "record -- true, start to finish", record_true_time, .unit = "ms",
	  .target = "<= 0.25" },
	{ "wall-1000", "wall-clock, 100 Hz, 1,000 sleepers", sleepers_share,
	  { WALL_CLOCK, .threads = 1000 }, .unit = "% CPU", .target = "< 2 %" },
	{ "wall-10000", "10,000 sleepers", sleepers_share, { WALL_CLOCK, .threads = 10000 },
	  .unit = "% CPU", .target = "< 0.6 %" },
	{ "wall-10000-later", "once their stacks have been read", sleepers_share,
	  { WALL_CLOCK, .threads = 10000, .settled = true }, .unit = "% CPU", .target = "< 0.6 %" },
	{ "wall-switch", "a round trip; perf: a stack per switch", wall_switch_cost,
	  { WALL_CLOCK } },
	{ "wall-switch-light", "the same in the light mode", wall_switch_cost, { WALL_LIGHT } },
	{ "wall-switch-waits", "the same with wakers", wall_switch_cost, { WALL_WAITS },
	  .target = "< 1500" },
	{ "sample-10", "a sample, 10 threads observed", sample_cost, { .threads = 10 } },
	{ "sample-1000", "1,000 threads", sample_cost, { .threads = 1000 } },
	{ "sample-10000", "10,000 threads", sample_cost, { .threads = 10000 } },
	{ "switch-10", "a round trip, 10 threads observed", switch_cost, { .threads = 10 } },
	{ "switch-1000", "1,000 threads", switch_cost, { .threads = 1000 } },
	{ "switch-10000", "10,000 threads", switch_cost, { .threads = 10000 } },
	{ "sample-cpus", "a sample, an event for each CPU", sample_cost, { .every_cpu = true } },
	{ "switch-cpus", "a round trip, an event for each CPU", switch_cost,
	  { .every_cpu = true } },
};

#define for_each_row(row) \
	for (const struct row *row = rows; row < rows + sizeof(rows) / sizeof(*rows); row++)

struct result {
	double value;
	bool failed;
	char note[PMUTAP_REASON_MAX + 32];
};

struct context bench;
static struct result *shared;	/* with the process that measures */
static bool any_failed, tracing;

static __attribute__((noreturn)) void give_up(bool failed, const char *format, va_list args)
{
	vsnprintf(shared->note, sizeof(shared->note), format, args);
	shared->failed = failed;
	exit(0);
}

void unavailable(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	give_up(false, format, args);
}

void fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	give_up(true, format, args);
}

static struct result measure(measure_fn function, const struct setup *setup, bool module)
{
	char max_rate[32] = "";
	int status = -1;
	pid_t child;

	read_text(MAX_SAMPLE_RATE, max_rate, sizeof(max_rate));
	/* perf takes its scheduler hooks out a second after its last event has gone. */
	sleep_ns(1500 * MSEC);
	*shared = (struct result) { .value = NAN };
	fflush(stdout);
	child = fork();
	if (!child) {
		bench.module = module;
		if (module && access(PMUTAP_DEVICE, R_OK | W_OK))
			unavailable("%s: %m", PMUTAP_DEVICE);
		pin_to_cpu(bench.cpu);
		touch_stack();
		shared->value = function(setup);
		exit(0);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		*shared = (struct result) { NAN, true, "the measurement crashed" };

	/* The kernel lowers this for good when samples take long. */
	if (read_number(MAX_SAMPLE_RATE) != atol(max_rate))
		write_text(MAX_SAMPLE_RATE, max_rate);
	any_failed |= shared->failed;
	return *shared;
}

static void print_figure(int width, double value, int decimals)
{
	if (isnan(value))
		printf(" %*s", width, "-");
	else
		printf(" %*.*f", width, decimals, value);
}

static void print_note(const char *who, const struct result *result)
{
	if (*result->note)
		printf("    %s: %s%s\n", who, result->failed ? "FAILED: " : "", result->note);
}

static struct result measure_as(const char *who, const struct row *row, measure_fn function)
{
	struct result result = { NAN };

	if (function)
		result = measure(function, &row->setup, strcmp(who, "perf"));
	if (tracing) {
		trace_mark(TRACE_REPORT);
		printf("traced %s %s\n", row->name, who);
	}
	return result;
}

static void run_row(const struct row *row)
{
	struct result perf = measure_as("perf", row, row->measure);
	struct result module = measure_as("pmutap", row, row->measure);
	struct result floor = measure_as("floor", row, row->floor);
	const char *unit = row->unit ?: bench.emulated ? "insns" : "ns";
	int decimals = strchr("m%", *unit) ? 2 : 0;

	printf("%-17s", row->name);
	print_figure(8, perf.value, decimals);
	print_figure(8, module.value, decimals);
	printf(" %-5s", unit);
	print_figure(6, module.value / perf.value, 2);
	printf("  %-7s", row->target ?: "");
	print_figure(5, floor.value, 0);
	printf("  %s\n", row->what);
	print_note("perf", &perf);
	print_note("pmutap", &module);
	print_note("floor", &floor);
}

static void print_heading(void)
{
	struct utsname system;

	uname(&system);
	printf("\n%s%s, Linux %s, %ld CPU(s), %s\n", system.machine,
	       file_contains("/proc/cpuinfo", "perfctr_core") ? " with AMD's counters" : "", system.release,
	       sysconf(_SC_NPROCESSORS_ONLN),
	       bench.emulated ? "emulated: a nanosecond is one instruction" : "in real time");
	printf("%-17s %8s %8s %-5s %6s  %-7s %5s\n",
	       "row", "perf", "pmutap", "unit", "ratio", "target", "floor");
}

static const struct row *find_row(const char *name)
{
	for_each_row(row) {
		if (!strcmp(row->name, name))
			return row;
	}
	fprintf(stderr, "There is no row \"%s\".  The rows are:\n", name);
	for_each_row(row)
		fprintf(stderr, "  %-18s %s\n", row->name, row->what);
	exit(2);
}

static void choose_cpus(void)
{
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	bench.cpu = -1;
	for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--) {
		if (CPU_ISSET(cpu, &allowed)) {
			bench.other_cpu = bench.cpu;
			bench.cpu = cpu;
		}
	}
}

static bool is_listed(const char *name, char **names)
{
	while (*names && strcmp(*names, name))
		names++;
	return *names;
}

/* overhead [--icount [--trace]] [ROW... | --except ROW...] */
int main(int argc, char **argv)
{
	char **names = argv + 1;
	bool except;

	bench.emulated = *names && !strcmp(*names, "--icount");
	names += bench.emulated;
	tracing = *names && !strcmp(*names, "--trace");
	names += tracing;
	except = !*names || !strcmp(*names, "--except");
	names += *names && except;
	for (char **name = names; *name; name++)
		find_row(*name);

	shared = shared_memory(sizeof(*shared));
	choose_cpus();
	if (bench.emulated) {
		write_text("/proc/sys/kernel/threads-max", "30000");
		/* A kernel that has just booted still has work of its own. */
		sleep_ns(5 * SEC);
	}

	print_heading();
	for_each_row(row) {
		if (is_listed(row->name, names) != except)
			run_row(row);
	}
	return any_failed;
}
