// SPDX-License-Identifier: GPL-2.0-only
// cflags-arm64: -marm -mapcs-frame
// bits: 32
/*
 * A 32-bit program for the tests in compat32.c.  With an argument it is a
 * client of the module; without one it spins under a known chain of calls.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/pmutap.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "compat32.h"

static __attribute__((noipa)) void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		for (int turn = 0; turn < CLIENT32_TURNS; turn++)
			asm volatile(".rept 97; nop; .endr");
	asm volatile("");
}

/* The numbers of perf's ioctls hold the size of a pointer, so they differ here. */
static void count_own_time(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.read_format = PERF_FORMAT_ID,
	};
	struct pmutap_open args = {
		.size = sizeof(args),
		.cpu = -1,
		.group_fd = -1,
		.attr = (uintptr_t)&attr,
	};
	int fd = ioctl(open(PMUTAP_DEVICE, O_RDWR), PMUTAP_IOC_OPEN, &args);
	__u64 id, values[2];

	descend(0);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id) || read(fd, values, sizeof(values)) < 0)
		err(1, "a call on the module failed");
	if (values[0] < 97ULL * CLIENT32_TURNS || values[1] != id)
		errx(1, "event %llu read %llu with the id %llu", id, values[0], values[1]);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		count_own_time();
	else
		descend(CLIENT32_DEPTH);
	return 0;
}
