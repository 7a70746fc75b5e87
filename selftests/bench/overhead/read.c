// SPDX-License-Identifier: GPL-2.0-only
/* What it costs to read a counter. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench.h"
#include "lib/user_read.h"

#define READS	1000

static double time_per_read(void *arg)
{
	__u64 start = now_ns(), count;
	int fd = *(int *)arg;

	for (int i = 0; i < READS; i++) {
		if (read(fd, &count, sizeof(count)) != sizeof(count))
			fail("read: %m");
	}
	return (double)(now_ns() - start) / READS;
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
