// SPDX-License-Identifier: GPL-2.0-only
// guests: nohz arch=x86_64 kernel=6.12
// arch: x86_64
/* The NMI clock and a CPU that was freed from the tick. */
#include "nmi_clock.h"

#define QUIET_CPU	1

FIXTURE(nohz_full) {
	struct sampler sampler;
	__u64 nmis;
};

FIXTURE_SETUP(nohz_full)
{
	REQUIRE(read_number("/sys/devices/system/cpu/nohz_full") == QUIET_CPU, "nohz_full=1");
	pin_to_cpu(QUIET_CPU);
	self->nmis = interrupts_taken("NMI", QUIET_CPU);
}

FIXTURE_TEARDOWN(nohz_full)
{
}

TEST_F(nohz_full, is_left_in_peace_and_counted)
{
	start_with(&self->sampler, clock_attr(MSEC), -1, QUIET_CPU, nmi_clock_options);
	burn_user(100 * MSEC);
	EXPECT_TRUE(sampler_balances(&self->sampler));
	EXPECT_EQ(self->nmis, interrupts_taken("NMI", QUIET_CPU));
	EXPECT_EQ(event_count(self->sampler.fd) / MSEC,
		  event_stats(self->sampler.fd).outcomes[PMUTAP_SKIPPED_IDLE]);
}

TEST_F(nohz_full, is_sampled_on_request)
{
	start_with(&self->sampler, clock_attr(MSEC), -1, QUIET_CPU,
		   (struct pmutap_options) { .flags = PMUTAP_F_NOHZ_FULL });
	while (!sampler_drain(&self->sampler))
		spin(MSEC);
	EXPECT_TRUE(sampler_balances(&self->sampler));
	EXPECT_GT(interrupts_taken("NMI", QUIET_CPU), self->nmis);
}

#define RECORD	"pmutap record -e nmi-clock %s -- timeout 1 sh -c 'while :; do :; done'; test -s perf.data"

TEST_F(nohz_full, record_asks_only_for_cpus_that_are_named)
{
	ASSERT_EQ(0, shell(RECORD, "-a"));
	EXPECT_EQ(self->nmis, interrupts_taken("NMI", QUIET_CPU));
	ASSERT_EQ(0, shell(RECORD, "-C 1"));
	EXPECT_GT(interrupts_taken("NMI", QUIET_CPU), self->nmis);
}

TEST_HARNESS_MAIN
