// SPDX-License-Identifier: GPL-2.0-only
// guests: icount arch=arm64 kernel=6.1
// guests: icount unclaimed+icount arch=arm64 kernel=6.12
// guests: pseudo-nmi+icount arch=arm64 kernel=debug
/* The ARMv8 PMU across deep idle and in KVM guests, as the module "pretend" acts them out. */
#include "lib/harness.h"
#include "lib/watchdog.h"

#define PRETEND		"/sys/module/pretend/parameters/"
#define PERIOD		MSEC
#define TURNS		20

FIXTURE(pretend) {
	struct perf_event_attr attr;
	struct sampler sampler;
	bool watchdog;
};

FIXTURE_SETUP(pretend)
{
	REQUIRE_MODULE();
	REQUIRE_EXACT_TIME();
	ASSERT_EQ(0, shell("modprobe pretend"));
	self->watchdog = watchdog_stop();
	self->attr = sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
}

FIXTURE_TEARDOWN(pretend)
{
	watchdog_restore(self->watchdog);
}

TEST_F(pretend, counters_survive_deep_idle)
{
	struct perf_event_attr counting = counting_attr(PERF_TYPE_HARDWARE,
							PERF_COUNT_HW_INSTRUCTIONS);
	const __u64 turn = 5 * PERIOD / 2;
	int fd;

	self->attr.exclude_kernel = 1;
	counting.exclude_kernel = 1;
	sampler_open(&self->sampler, &self->attr, 0, -1);
	fd = event_open(&counting, 0, -1);
	event_enable(self->sampler.fd);
	event_enable(fd);
	for (int i = 0; i < TURNS; i++) {
		must(write_text(PRETEND "deep_idle", "2"));
		spin(turn);
	}

	EXPECT_NEAR(event_count(fd), TURNS * turn, 1);
	EXPECT_NEAR(event_count(self->sampler.fd), TURNS * turn, 1);
	EXPECT_TRUE(sampler_balances(&self->sampler));
	EXPECT_NEAR(self->sampler.samples, TURNS * turn / PERIOD, 5);
}

static struct pmutap_stats stats_around_a_guest(FIXTURE_DATA(pretend) * const self)
{
	sampler_open(&self->sampler, &self->attr, 0, -1);
	event_enable(self->sampler.fd);
	for (int i = 0; i < TURNS; i++)
		must(write_text(PRETEND "guest", "2000"));
	event_disable(self->sampler.fd);
	return event_stats(self->sampler.fd);
}

TEST_F(pretend, a_guests_samples_are_dropped_and_counted)
{
	self->attr.exclude_guest = 1;
	EXPECT_NEAR(stats_around_a_guest(self).outcomes[PMUTAP_FILTERED_GUEST], 2 * TURNS, 20);
	EXPECT_TRUE(sampler_balances(&self->sampler));
}

TEST_F(pretend, unless_guests_are_wanted)
{
	EXPECT_EQ(0, stats_around_a_guest(self).outcomes[PMUTAP_FILTERED_GUEST]);
	EXPECT_TRUE(sampler_balances(&self->sampler));
	EXPECT_GE(self->sampler.samples, 2 * TURNS * 4 / 5);
}

TEST_HARNESS_MAIN
