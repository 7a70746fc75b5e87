/* SPDX-License-Identifier: GPL-2.0-only */
/* Failing each step of an operation in turn. */
#ifndef SELFTESTS_ABI_FAULT_H
#define SELFTESTS_ABI_FAULT_H

#include "lib/harness.h"

/* A file that works as /proc/thread-self/fail-nth does. */
static int fail_nth_fd;
static int tries_per_step = 1;

static void fail_call(int nth)
{
	char text[16];

	must(pwrite(fail_nth_fd, text, sprintf(text, "%d", nth), 0));
}

/* Whether the failure was injected.  Reading the file may itself meet it. */
static bool stop_failing(void)
{
	char left[16] = "";
	bool injected = pread(fail_nth_fd, left, sizeof(left) - 1, 0) > 0 && !atoi(left);

	while (pwrite(fail_nth_fd, "0", 1, 0) < 0)
		;
	return injected;
}

struct operation {
	/* Returns zero or an errno. */
	int (*attempt)(void *data);
	/* Takes back a successful attempt. */
	void (*undo)(void *data);
	void *data;
};

/* Returns whether it came as far as that step. */
static bool fail_step(const struct operation *operation, int nth, bool *failed)
{
	bool injected;
	int error;

	fail_call(nth);
	error = operation->attempt(operation->data);
	injected = stop_failing();
	if (error && (!injected || (error != ENOMEM && error != EFAULT)))
		die("failing step %d gave: %s. %s", nth, strerror(error), last_reason());
	if (error)
		*failed = true;
	else
		operation->undo(operation->data);
	return injected;
}

/* Returns how many steps made it fail. */
static int fail_each_step(const struct operation *operation)
{
	for (int nth = 1, failures = 0; ; nth++) {
		bool injected = false, failed = false;

		for (int try = 0; try < tries_per_step; try++)
			injected |= fail_step(operation, nth, &failed);
		failures += failed;
		if (!injected)
			return failures;
	}
}

/* Where an attempt to open leaves its descriptor. */
static int opened_fd;

static void undo_open(void *unused)
{
	must(close(opened_fd));
}

static int fail_each_step_of_open(int (*attempt)(void *data), void *data)
{
	session_fd();
	return fail_each_step(&(struct operation) { attempt, undo_open, data });
}

struct mapping {
	int fd;
	struct ring ring;
};

static int attempt_map(void *data)
{
	struct mapping *mapping = data;

	return ring_try_map(&mapping->ring, mapping->fd, 4, PROT_READ | PROT_WRITE);
}

static void undo_map(void *data)
{
	ring_unmap(&((struct mapping *)data)->ring);
}

static bool still_samples(void)
{
	struct perf_event_attr attr = best_attr(MSEC);
	struct sampler sampler;

	attr.exclude_kernel = 1;
	sampler_open(&sampler, &attr, 0, -1);
	event_enable(sampler.fd);
	while (!sampler_drain(&sampler))
		spin(MSEC);
	return sampler_balances(&sampler);
}

#endif /* SELFTESTS_ABI_FAULT_H */
