// SPDX-License-Identifier: GPL-2.0-only
// guests: icount arch=arm64 kernel=6.1,6.12
/*
 * Periods of user mode whose interrupt finds the task in the kernel.  Under --icount
 * every overflow of an Arm event counter waits for the next exception.
 */
#include <signal.h>

#include "lib/harness.h"

#define PERIOD	100000
#define CALLS	500

static _Atomic unsigned int signals;

static void count_signal(int number)
{
	signals++;
}

FIXTURE(skid) {
};

FIXTURE_VARIANT(skid) {
	enum pmutap_counters counters;
};

FIXTURE_VARIANT_ADD(skid, direct) { PMUTAP_COUNTERS_DIRECT };
FIXTURE_VARIANT_ADD(skid, shared) { PMUTAP_COUNTERS_SHARED };

FIXTURE_SETUP(skid)
{
	REQUIRE_PMU();
	REQUIRE_EXACT_TIME();
}

FIXTURE_TEARDOWN(skid)
{
}

TEST_F(skid, is_delivered_with_the_user_registers_and_its_signal)
{
	struct perf_event_attr attr =
		sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PERIOD);
	struct pmutap_options options = { .counters = variant->counters };
	struct pmutap_stats stats;
	struct sampler sampler;

	session_fd();
	become_user(PLAIN_UID);
	attr.exclude_kernel = 1;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_INTR;
	attr.sample_regs_intr = (1ULL << 33) - 1;
	sampler_open_with(&sampler, &attr, 0, -1, &options, RING_PAGES);
	signal(SIGIO, count_signal);
	must(fcntl(sampler.fd, F_SETOWN, getpid()));
	must(fcntl(sampler.fd, F_SETFL, O_ASYNC));

	event_enable(sampler.fd);
	for (int i = 0; i < CALLS; i++) {
		spin(PERIOD * 6 / 5);
		getppid();
	}
	event_disable(sampler.fd);

	for_each_sample(&sampler, sample) {
		EXPECT_TRUE(sample_in_user(&sample));
		EXPECT_EQ(0, sample_frames(&sample, PERF_CONTEXT_KERNEL).nr);
		/* The link register, the stack pointer and the program counter. */
		for (int i = 30; i < 33; i++)
			EXPECT_FALSE(is_kernel_address(sample.regs_intr.values[i]));
	}
	stats = event_stats(sampler.fd);
	EXPECT_GE(stats.hits_kernel, CALLS * 0.9);
	EXPECT_EQ(0, stats.outcomes[PMUTAP_FILTERED_MODE]);
	/* Late samples that find the same registers are no sign of a livelock here. */
	EXPECT_EQ(0, stats.throttles);
	EXPECT_GE(sampler.samples, CALLS * 0.98)
		stats_print(&stats);
	EXPECT_NEAR(stats.triggers, event_count(sampler.fd) / PERIOD, 1);
	EXPECT_EQ(sampler.samples, (unsigned int)signals);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_HARNESS_MAIN
