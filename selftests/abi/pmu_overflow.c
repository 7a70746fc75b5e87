// SPDX-License-Identifier: GPL-2.0-only
// guests: smp arch=arm64 kernel=6.1,6.12
/*
 * Overflow of the PMU's event counters, on each CPU.  The emulator raises it on
 * time only without --icount, so these tests wait for samples and time nothing.
 */
#include "lib/harness.h"

#define PERIOD	MSEC
/* One more would need a seventh event counter. */
#define EVENTS	7

static bool each_has_samples(struct sampler *samplers, unsigned int cpu)
{
	bool all = true;

	for (int i = 0; i < EVENTS; i++) {
		for_each_sample(&samplers[i], sample)
			if (sample.cpu != cpu || sample.period != samplers[i].attr.sample_period)
				die("event %d got a sample of another", i);
		all &= samplers[i].samples >= 5;
	}
	return all;
}

TEST(every_counter_of_every_cpu_interrupts)
{
	REQUIRE_PMU();
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		struct sampler samplers[EVENTS];

		pin_to_cpu(cpu);
		for (int i = 0; i < EVENTS; i++) {
			struct perf_event_attr attr = best_attr((5 + i) * PERIOD);

			attr.sample_type |= PERF_SAMPLE_CPU;
			attr.pinned = 1;
			sampler_open(&samplers[i], &attr, -1, cpu);
			event_enable(samplers[i].fd);
		}
		while (!each_has_samples(samplers, cpu))
			spin(PERIOD);
		for (int i = 0; i < EVENTS; i++) {
			EXPECT_TRUE(sampler_balances(&samplers[i]));
			EXPECT_LE(samplers[i].periods, event_count(samplers[i].fd));
			sampler_close(&samplers[i]);
		}
	}
}

TEST_HARNESS_MAIN
