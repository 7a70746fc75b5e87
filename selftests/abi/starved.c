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

TEST_F(starved, recordings_begin_and_end)
{
	struct sampler sampler;

	open_recording(&sampler, PMUTAP_CLOCK_WALL);
	ASSERT_EQ(0, module_try_insert("stall_rcu", ""));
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
}

TEST_HARNESS_MAIN
