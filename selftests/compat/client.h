/* SPDX-License-Identifier: GPL-2.0-only */
/* What the differential clients share; lib/transcript.h explains the method. */
#ifndef COMPAT_CLIENT_H
#define COMPAT_CLIENT_H

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "lib/harness.h"
#include "lib/transcript.h"

/* Defines a test whose body is the client. */
#define CLIENT(name)							\
	static void client_##name(void);				\
	TEST(name)							\
	{								\
		REQUIRE(kernel_is_at_least(6, 1), "a kernel whose perf has the ABI of 6.1"); \
		EXPECT_TRUE(backends_agree(client_##name));		\
	}								\
	static void client_##name(void)

/*
 * In an emulator only the cycle counter interrupts on time, so a client that counts
 * its samples has no second cycles event enabled.
 */

/* In instructions, cycles or nanoseconds: long beside the cost of a sample. */
#define PERIOD	1000000ULL

/* A member of a group, and a group, as read() gives them with every format bit set. */
struct member_reading {
	__u64 value, id, lost;
};

struct group_reading {
	__u64 nr, enabled, running;
	struct member_reading members[8];
};

static inline struct group_reading group_read(int fd)
{
	struct group_reading group = {};

	must(read(fd, &group, sizeof(group)));
	return group;
}

static inline struct perf_event_attr software_attr(__u64 config)
{
	return counting_attr(PERF_TYPE_SOFTWARE, config);
}

/* Open an event on the caller that counts as soon as its leader, if it has one, does. */
static inline int open_enabled(struct perf_event_attr attr, int leader)
{
	attr.disabled = 0;
	return event_open_member(&attr, 0, -1, leader);
}

/* The errno of an open, or zero; nothing stays open. */
static inline int attempt(struct perf_event_attr attr, pid_t pid, int cpu, int leader,
			  unsigned long flags)
{
	int fd = event_open_on(default_backend(), &attr, pid, cpu, leader, flags);

	if (fd < 0)
		return -fd;
	close(fd);
	return 0;
}

static inline void count_spin(int fd, __u64 instructions)
{
	event_enable(fd);
	spin(instructions);
	event_disable(fd);
}

/* Run an event that has not run yet until it has taken this many samples. */
static inline void take_samples(int fd, unsigned int count)
{
	count_spin(fd, count * PERIOD + PERIOD / 2);
}

/* What poll() says, once any wake-up that is on its way has had time to arrive. */
static inline int poll_events(int fd)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	must(poll(&request, 1, 50));
	return request.revents;
}

/* The next record of a type, which must be there. */
static inline const void *expect_record(struct sampler *sampler, __u32 type, struct sample *id)
{
	const struct perf_event_header *header;
	struct sample unused;

	while ((header = sampler_next_record(sampler, id ?: &unused))) {
		if (header->type == type)
			return header;
	}
	die("no record of type %u on the %s", type,
	    served_by_module(sampler->fd) ? "module" : "kernel");
}

static inline void body_exec_true(void *unused)
{
	must(execlp("true", "true", NULL));
}

#endif /* COMPAT_CLIENT_H */
