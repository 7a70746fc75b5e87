// SPDX-License-Identifier: GPL-2.0-only
/* The counter driver under KASAN and lockdep, where nothing keeps to a rate. */
// guests: icount arch=x86_64 kernel=debug
// arch: x86_64
#include "model.h"

FIXTURE(part) {};

FIXTURE_VARIANT(part) {
	const char *model;
	int counters;
};

FIXTURE_VARIANT_ADD(part, broadwell) { "part=broadwell firmware=1", 3 };
FIXTURE_VARIANT_ADD(part, meteorlake) { "part=meteorlake", 8 };
FIXTURE_VARIANT_ADD(part, zen4) { "part=zen4", 6 };

FIXTURE_SETUP(part)
{
	boot_model(variant->model);
}

FIXTURE_TEARDOWN_PARENT(part)
{
	remove_all();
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

	fds[0] = event_open(&attr, 0, -1);
	attr.disabled = 0;
	for (nr = 1; (fds[nr] = event_open_on(ON_MODULE, &attr, 0, -1, fds[0], 0)) >= 0; nr++)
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
