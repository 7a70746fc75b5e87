// SPDX-License-Identifier: GPL-2.0-only
/* The counter driver under KASAN and lockdep, where nothing keeps to a rate. */
// guests: pmu-intel+nowatchdog+icount kernel=debug
// arch: x86_64
#include "parts.h"

FIXTURE(part) {};

FIXTURE_VARIANT(part) {
	struct machine machine;
	int counters;
};

FIXTURE_VARIANT_ADD(part, broadwell) { { EMU_BROADWELL, .firmware = 1 }, 3 };
FIXTURE_VARIANT_ADD(part, meteorlake) { { EMU_METEORLAKE }, 8 };
FIXTURE_VARIANT_ADD(part, zen4) { { EMU_ZEN4 }, 6 };

FIXTURE_SETUP(part)
{
	load_on(variant->machine);
}

FIXTURE_TEARDOWN_PARENT(part)
{
	EXPECT_TRUE(unload());
}

TEST_F(part, samples_groups_and_restores)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_RAW, 0xc0);
	struct sampler sampler;
	int fds[16], nr;

	start_sampling(&sampler, PERF_COUNT_HW_CPU_CYCLES, 2 * PERIOD);
	spin(RUN / 2);
	EXPECT_TRUE(sampler_balances(&sampler));
	EXPECT_GE(sampler.samples, 10);
	sampler_close(&sampler);

	fds[0] = must(try_member(&attr, 0, -1, -1));
	attr.disabled = 0;
	for (nr = 1; (fds[nr] = try_member(&attr, 0, -1, fds[0])) >= 0; nr++)
		ASSERT_LT(nr, 15);
	EXPECT_EQ(variant->counters, nr);
	event_spin(fds[0], PERIOD);
	while (nr--) {
		EXPECT_GE(event_count(fds[nr]), PERIOD / 2);
		close(fds[nr]);
	}
	EXPECT_TRUE(registers_are_as_found());
}

TEST_HARNESS_MAIN
