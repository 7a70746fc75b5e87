// SPDX-License-Identifier: GPL-2.0-only
/* What it costs to read a counter. */
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <pmutap.h>

#include "bench.h"
#include "lib/user_read.h"

#define READS		1000
#define INTERVALS	100

static __always_inline double time_per_call(void (*call)(void *arg), void *arg, int count)
{
	__u64 start = now_ns(), elapsed;

	trace_mark(TRACE_BEGIN);
	for (int i = 0; i < count; i++)
		call(arg);
	trace_mark(TRACE_END);
	elapsed = now_ns() - start;
	trace_units(count);
	return (double)elapsed / count;
}

static void read_once(void *fd)
{
	__u64 count;

	if (read(*(int *)fd, &count, sizeof(count)) != sizeof(count))
		fail("read: %m");
}

static double time_per_read(void *fd)
{
	return time_per_call(read_once, fd, READS);
}

double read_cost(const struct setup *setup)
{
	struct perf_event_attr attr = counter_attr(setup->source);
	int fd = open_observer(&attr, setup);

	return typical(time_per_read, &fd);
}

/* No descriptor is read for less than a device that has nothing to look up. */
double read_floor(const struct setup *setup)
{
	int fd = open("/dev/zero", O_RDONLY);

	return typical(time_per_read, &fd);
}

double remote_read_cost(const struct setup *setup)
{
	struct perf_event_attr attr = counter_attr(setup->source);
	int fd;

	if (bench.other_cpu < 0)
		unavailable("needs two CPUs");
	fd = open_event(&attr, setup->source, -1, bench.other_cpu);
	return typical(time_per_read, &fd);
}

static int check_count(int event, const struct pmutap_count *count, void *unused)
{
	return !count || !count->running;
}

static void read_interval(void *session)
{
	if (pmutap_session_count_each(session, check_count, NULL))
		fail("an event was not read");
}

static double time_per_interval(void *session)
{
	return time_per_call(read_interval, session, INTERVALS);
}

/* The library call that pmutap stat makes for an interval, and the first six of its default events. */
double interval_cost(const struct setup *setup)
{
	static const struct perf_event_attr events[] = {
		{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK },
		{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES },
		{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_MIGRATIONS },
		{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS },
		{ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES },
		{ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS },
	};
	int cpus[CPU_SETSIZE], err;
	struct pmutap_session_opts everywhere = { .size = sizeof(everywhere), .cpus = cpus };
	struct pmutap_session *session;
	cpu_set_t online;

	sched_getaffinity(getppid(), sizeof(online), &online);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &online))
			cpus[everywhere.nr_cpus++] = cpu;
	}
	err = pmutap_session_new(bench.module ? pmutap_device_open() : PMUTAP_KERNEL_PERF, &everywhere,
				 &session);
	for (size_t i = 0; err >= 0 && i < sizeof(events) / sizeof(*events); i++)
		err = pmutap_session_add(session, &events[i], NULL, PMUTAP_NO_LEADER);
	if (err < 0)
		unavailable("cannot open the events: %s", strerror(-err));
	return typical(time_per_interval, session);
}

static double time_per_user_read(void *page)
{
	__u64 start, first, last;

	if (!user_read(page, &first))
		unavailable("the counter is not open to user space");
	start = now_ns();
	for (int i = 0; i < READS; i++)
		user_read(page, &last);
	if (last <= first)
		fail("the counter stands still");
	return (double)(now_ns() - start) / READS;
}

static void forbid_user_access(void)
{
	write_text(USER_ACCESS_SETTING, "0");
}

double user_read_cost(const struct setup *setup)
{
	struct perf_event_attr attr = counter_attr(setup->source);

	if (read_number(USER_ACCESS_SETTING) == 0 && !write_text(USER_ACCESS_SETTING, "1"))
		atexit(forbid_user_access);
	attr.config1 = USER_ACCESS_CONFIG1;
	return typical(time_per_user_read, map_ring(open_observer(&attr, setup), 0).ring.page);
}
