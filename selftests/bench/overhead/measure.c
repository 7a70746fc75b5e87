// SPDX-License-Identifier: GPL-2.0-only
/* Busy time, threads, commands and the repetition of trials. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define EMULATED_TRIALS	7
#define NATIVE_TRIALS	31

/*
 * A clock that stops while this CPU is idle.  Unlike a task's CPU time it
 * takes in kernel threads and interrupts, and unlike /proc/stat it is exact.
 */
__u64 busy_time(void)
{
	FILE *file = fopen("/proc/timer_list", "r");
	int cpu = -1, found = 0;
	char line[256];
	__u64 idle = 0;

	if (!file)
		unavailable("/proc/timer_list: %m");
	while (found < 2 && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "cpu: ", 5))
			cpu = atoi(line + 5);
		if (cpu == bench.cpu && strstr(line, "_sleeptime")) {
			idle += strtoull(strchr(line, ':') + 1, NULL, 10);
			found++;
		}
	}
	fclose(file);
	if (!idle)
		unavailable("the kernel keeps no exact idle time");
	return now_ns() - idle;
}

void trace_units(__u64 count)
{
	while (count--)
		trace_mark(TRACE_UNIT);
}

void run_in_real_time(void)
{
	const struct sched_param priority = { .sched_priority = 1 };

	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		unavailable("SCHED_FIFO: %m");
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double median(double *values, int count)
{
	qsort(values, count, sizeof(*values), compare);
	return values[count / 2];
}

double typical(trial_fn trial, void *arg)
{
	int count = bench.emulated ? EMULATED_TRIALS : NATIVE_TRIALS;
	double values[NATIVE_TRIALS];

	for (int i = 0; i < count; i++)
		values[i] = trial(arg);
	return median(values, count);
}

/* The same for the work alone, which a figure is the addition to. */
double baseline(trial_fn trial, void *arg)
{
	double value = typical(trial, arg);

	trace_mark(TRACE_BASELINE);
	return value;
}

struct errand {
	trial_fn trial;
	void *arg;
	double result;
};

static void *run_errand(void *arg)
{
	struct errand *errand = arg;

	errand->result = typical(errand->trial, errand->arg);
	return NULL;
}

/* With many threads, measure on the newest: it has a copy of the event, and the last. */
double typical_for(const struct setup *setup, trial_fn trial, void *arg)
{
	struct errand errand = { trial, arg, 0 };
	pthread_t thread;

	if (!setup->threads)
		return typical(trial, arg);
	if (pthread_create(&thread, NULL, run_errand, &errand))
		fail("cannot start a thread");
	pthread_join(thread, NULL);
	return errand.result;
}

static void *sleep_for_good(void *unused)
{
	pause();
	return unused;
}

void start_sleepers(int count)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&attr, 0);
	for (int i = 0; i < count; i++) {
		if (pthread_create(&thread, &attr, sleep_for_good, NULL))
			unavailable("room for only %d threads", i);
	}
	if (count)
		sleep_ns(SEC);
}

void run_command(const char *const argv[])
{
	pid_t child = fork();
	int status;

	if (!child) {
		int null = open("/dev/null", O_RDWR);

		for (int fd = 0; fd <= STDERR_FILENO; fd++)
			dup2(null, fd);
		execvp(argv[0], (char *const *)argv);
		_exit(127);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		fail("%s: %m", argv[0]);
	if (status)
		unavailable("%s %s failed", argv[0], argv[1]);
}
