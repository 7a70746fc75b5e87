// SPDX-License-Identifier: GPL-2.0-only
// guests: late kernel=6.12
/* A CPU that the module has never seen.  Only one case a boot can have it. */
#include "lib/harness.h"

TEST(a_cpu_that_first_appears_is_sampled)
{
	struct pmutap_options follow = { .flags = PMUTAP_F_HOTPLUG };
	struct perf_event_attr attr = best_attr(MSEC);
	struct sampler samplers[2];

	REQUIRE_MODULE();
	REQUIRE(file_contains("/proc/cmdline", "maxcpus=1"), "a kernel booted with maxcpus=1");
	ASSERT_EQ(0, read_number("/sys/devices/system/cpu/cpu1/online"));
	attr.sample_type |= PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN;
	sampler_open_with(&samplers[0], &attr, -1, 1, &follow, RING_PAGES);
	sampler_open(&samplers[1], &attr, 0, 1);
	for (int i = 0; i < 2; i++)
		event_enable(samplers[i].fd);

	must(set_cpu_online(1, true));
	pin_to_cpu(1);
	for (int i = 0; i < 2; i++) {
		/* The test times out if none come. */
		for (int own = 0; own < 5; spin(MSEC)) {
			for_each_sample(&samplers[i], sample) {
				ASSERT_EQ(1, sample.cpu);
				own += IN_CODE(spin, sample.ip);
			}
		}
		EXPECT_TRUE(sampler_balances(&samplers[i]));
	}
}

TEST_HARNESS_MAIN
