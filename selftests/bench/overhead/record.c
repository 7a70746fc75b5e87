// SPDX-License-Identifier: GPL-2.0-only
/* The two recorders, whole: perf record on the kernel's perf, pmutap record on the module. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

#define INPUT_WORDS	100000

static char *scratch;

static void remove_scratch(void)
{
	execlp("rm", "rm", "-rf", scratch, NULL);
}

static const char *prepare_recorder(void)
{
	scratch = strdup("/tmp/pmutap-bench.XXXXXX");
	/* perf keeps copies of binaries in the home directory. */
	if (!mkdtemp(scratch) || chdir(scratch) || setenv("HOME", scratch, 1))
		fail("%s: %m", scratch);
	atexit(remove_scratch);
	return bench.module ? "pmutap" : "perf";
}

/* Half a megabyte that compresses about as well as prose, and is the same each time. */
static void write_input(const char *path)
{
	FILE *file = fopen(path, "w");
	unsigned int seed = 1;

	if (!file)
		fail("%s: %m", path);
	for (int i = 0; i < INPUT_WORDS; i++) {
		unsigned int vocabulary = 1 + rand_r(&seed) % 4096;

		fprintf(file, "%x ", (rand_r(&seed) % vocabulary * 40503) & 0xffff);
	}
	if (fclose(file))
		fail("%s: %m", path);
}

static double busy_ms(void *argv)
{
	__u64 start = busy_time();

	run_command(argv);
	return (double)(busy_time() - start) / MSEC;
}

static double elapsed_ms(void *argv)
{
	__u64 start = now_ns();

	run_command(argv);
	return (double)(now_ns() - start) / MSEC;
}

/* An emulated run repeats, and is slow. */
static double time_command(trial_fn trial, const char *const *argv)
{
	return bench.emulated ? trial((void *)argv) : typical(trial, (void *)argv);
}

/* Returns the time of a second run: the first fills the caches. */
static double record_true(const char *recorder)
{
	const char *const argv[] = { recorder, "record", "--", "true", NULL };

	run_command(argv);
	return time_command(elapsed_ms, argv);
}

double record_true_time(const struct setup *setup)
{
	return record_true(prepare_recorder());
}

/* The time that the CPU is busy, so that a recorder is not charged for sleeping. */
double record_xz_cost(const struct setup *setup)
{
	static const char *const warm_up[] = { "xz", "--version", NULL };
	const char *const argv[] = {
		prepare_recorder(), "record", "-g", "-F", "10000", "--", "xz", "-T1", "-c", "input",
		NULL
	};
	const char *const *workload = &argv[6];
	double alone;

	write_input("input");
	run_command(warm_up);
	alone = time_command(busy_ms, workload);
	record_true(argv[0]);
	return time_command(busy_ms, argv) - alone;
}
