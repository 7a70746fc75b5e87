// SPDX-License-Identifier: GPL-2.0-only
/* What is added to a pipe round trip between two processes: two context switches. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"

#define TRIPS	200

struct partner {
	int to, from;
};

static struct partner start_partner(pid_t *pid)
{
	int there[2], back[2];
	char byte;

	/* The fair scheduler's own cost drifts by more than is to be measured. */
	run_in_real_time();
	if (pipe(there) || pipe(back))
		fail("pipe: %m");
	*pid = fork();
	if (*pid < 0)
		fail("fork: %m");
	if (*pid)
		return (struct partner) { there[1], back[0] };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
	_exit(0);
}

/* The median leaves out the trips that a timer tick falls into. */
static double time_per_trip(void *arg)
{
	const struct partner *partner = arg;
	double times[TRIPS / 10];
	char byte = 0;

	trace_mark(TRACE_BEGIN);
	for (int batch = 0; batch < TRIPS / 10; batch++) {
		__u64 start = now_ns();

		for (int i = 0; i < 10; i++) {
			if (write(partner->to, &byte, 1) != 1 || read(partner->from, &byte, 1) != 1)
				fail("the partner is gone");
		}
		times[batch] = (now_ns() - start) / 10.0;
	}
	trace_mark(TRACE_END);
	trace_units(TRIPS);
	return median(times, TRIPS / 10);
}

static void check_counted(int fd)
{
	__u64 count;

	if (read(fd, &count, sizeof(count)) != sizeof(count) || !count)
		fail("nothing was counted");
}

/* The caller is counted and its partner is not. */
double switch_cost(const struct setup *setup)
{
	struct perf_event_attr attr = counter_attr(setup->source);
	pid_t pid;
	struct partner partner = start_partner(&pid);
	double alone = baseline(time_per_trip, &partner);
	int fd = open_observer(&attr, setup);
	double observed = typical_for(setup, time_per_trip, &partner);

	check_counted(fd);
	return observed - alone;
}

/* Neither is counted, but a third process, asleep, is. */
double bystander_cost(const struct setup *setup)
{
	struct perf_event_attr attr = counter_attr(setup->source);
	pid_t pid;
	struct partner partner = start_partner(&pid);
	double alone = baseline(time_per_trip, &partner);

	start_partner(&pid);
	open_event(&attr, setup->source, pid, -1);
	return typical(time_per_trip, &partner) - alone;
}

struct sampled_trips {
	struct partner partner;
	struct tally tally;
};

static double time_per_sampled_trip(void *arg)
{
	struct sampled_trips *trips = arg;

	drain(&trips->tally);
	return time_per_trip(&trips->partner);
}

/* perf has no wall clock; its way to see waits is a call chain at every switch. */
double wall_switch_cost(const struct setup *setup)
{
	struct perf_event_attr attr = counter_attr(setup->source);
	pid_t pid;
	struct sampled_trips trips = { .partner = start_partner(&pid) };
	double alone = baseline(time_per_trip, &trips.partner);

	attr.sample_type = SAMPLE_BASIC | PERF_SAMPLE_CALLCHAIN;
	attr.sample_period = SEC / 100;
	if (setup->source == WALL_WAITS)
		attr.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT;
	if (!bench.module) {
		attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		attr.sample_period = 1;
	}
	trips.tally = map_ring(open_event(&attr, setup->source, 0, bench.cpu), 1 << 20);
	return typical(time_per_sampled_trip, &trips) - alone;
}

/* Here "perf" is the kernel without the module, and the figures are whole times. */
static double with_module_unused(trial_fn trial, void *arg)
{
	static const char *const unload[] = { "modprobe", "-r", "pmutap", NULL };
	static const char *const load[] = { "modprobe", "pmutap", NULL };
	double time;

	if (!bench.emulated)
		unavailable("too fine to measure without counting instructions");
	if (access(PMUTAP_DEVICE, F_OK))
		unavailable("%s: %m", PMUTAP_DEVICE);
	if (bench.module)
		return typical(trial, arg);

	run_command(unload);
	sleep_ns(SEC);
	time = typical(trial, arg);
	run_command(load);
	return time;
}

double unused_switch_time(const struct setup *setup)
{
	pid_t pid;
	struct partner partner = start_partner(&pid);

	return with_module_unused(time_per_trip, &partner);
}

static double time_per_syscall(void *unused)
{
	__u64 start = now_ns();

	for (int i = 0; i < 100; i++)
		syscall(SYS_getppid);
	return (now_ns() - start) / 100.0;
}

double unused_syscall_time(const struct setup *setup)
{
	return with_module_unused(time_per_syscall, NULL);
}
