// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12
/* Once the hooks are in place, no open, read or close waits for a grace period. */
#include "lib/harness.h"

#define HOLD	"/sys/module/stall_rcu/parameters/hold"

FIXTURE(starved) {
};

FIXTURE_SETUP(starved)
{
	REQUIRE_CPUS(2);
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN_PARENT(starved)
{
	write_text(HOLD, "0");
	module_remove("stall_rcu");
}

/* As the recorder does: on the CPU that is held, with side-band records. */
static void open_recording(struct sampler *sampler, enum pmutap_clock clock)
{
	struct perf_event_attr attr = cpu_clock_attr(10 * MSEC);
	struct pmutap_options options = { .clock = clock };

	attr.mmap2 = 1;
	attr.comm = 1;
	attr.disabled = 0;
	sampler_open_with(sampler, &attr, -1, 1, &options, RING_PAGES);
}

/* Perf's first event on any task waits for a grace period, in the middle of our open. */
static void open_tracepoint(void *opened)
{
	struct perf_event_attr attr =
		counting_attr(PERF_TYPE_TRACEPOINT, tracepoint_id("task/task_rename"));

	event_open(&attr, 0, -1);
	*(bool *)opened = true;
}

TEST_F(starved, recordings_begin_and_end_beside_an_open_that_waits)
{
	bool *opened = shared_memory(sizeof(*opened));
	struct sampler sampler;
	struct child waiter;

	/* Perf forgets its last such event after a second. */
	sleep_ns(1200 * MSEC);
	child_fork(&waiter, open_tracepoint, opened);
	open_recording(&sampler, PMUTAP_CLOCK_WALL);
	ASSERT_EQ(0, module_try_insert("stall_rcu", ""));
	child_release(&waiter);
	sampler_close(&sampler);

	for (int round = 0; round < 2; round++) {
		/* Long enough for unused hooks to be taken down. */
		sleep_ns(200 * MSEC);
		open_recording(&sampler, round ? PMUTAP_CLOCK_WALL : PMUTAP_CLOCK_TIMER);
		while (!sampler_drain(&sampler))
			sleep_ns(MSEC);
		EXPECT_GT(event_count(sampler.fd), 0);
		EXPECT_TRUE(sampler_balances(&sampler));
		sampler_close(&sampler);
	}
	EXPECT_TRUE(file_contains(HOLD, "Y"));
	EXPECT_FALSE(*opened);
	must(write_text(HOLD, "0"));
	child_join(&waiter);
}

TEST_HARNESS_MAIN
