// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
/* Tasks that end before a period does get their share of the samples. */
#include "lib/harness.h"

#define NR_TASKS	160
#define EACH(period)	((period) / 4)

FIXTURE(source) {
	struct perf_event_attr attr;
	struct pmutap_options options;
};

FIXTURE_VARIANT(source) {
	bool hardware;
	enum pmutap_counters counters;
	bool processes;
	unsigned int hz;
};

FIXTURE_VARIANT_ADD(source, timer_threads) { false, 0, false, 100 };
FIXTURE_VARIANT_ADD(source, timer_processes) { false, 0, true, 1000 };
FIXTURE_VARIANT_ADD(source, cycles_threads) { true, PMUTAP_COUNTERS_AUTO, false, 100 };
FIXTURE_VARIANT_ADD(source, cycles_processes) { true, PMUTAP_COUNTERS_AUTO, true, 1000 };
FIXTURE_VARIANT_ADD(source, shared_threads) { true, PMUTAP_COUNTERS_SHARED, false, 100 };
FIXTURE_VARIANT_ADD(source, shared_processes) { true, PMUTAP_COUNTERS_SHARED, true, 1000 };

FIXTURE_SETUP(source)
{
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->attr = cpu_clock_attr(variant->hz);
	if (variant->hardware) {
		REQUIRE_PMU();
		self->attr = sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, variant->hz);
	}
	self->attr.freq = 1;
	self->attr.inherit = 1;
	self->options.counters = variant->counters;
	self->options.flags = PMUTAP_F_JITTER;
}

FIXTURE_TEARDOWN(source)
{
}

/* Half of the load is in the tasks, and half in one long function of their parent's. */
TEST_F(source, gives_them_their_share)
{
	const __u64 period = SEC / variant->hz, half = NR_TASKS * EACH(period);
	__u64 in_tasks = 0, in_long = 0, total;
	struct sampler sampler;

	sampler_open_with(&sampler, &self->attr, 0, 0, &self->options, RING_PAGES);
	event_enable(sampler.fd);
	for (int i = 0; i < NR_TASKS; i++)
		(variant->processes ? run_in_child : run_in_thread)(body_spin,
								    INSTRUCTIONS(EACH(period)));
	spin_a(half);
	event_disable(sampler.fd);

	for_each_sample(&sampler, sample) {
		in_tasks += sample.tid != gettid() ? sample.period : 0;
		in_long += IN_CODE(spin_a, sample.ip) ? sample.period : 0;
	}
	total = event_count(sampler.fd);
	EXPECT_WITHIN(100.0 * in_long / sampler.periods - 100.0 * half / total, -3, 3);
	/* The rest of their half is the parent's work of making them, and chance. */
	EXPECT_GE(in_tasks, half * 0.7);
	/* All that is missing is the period under way. */
	EXPECT_WITHIN(sampler.periods, total - 2 * period, total * 1.001);
	EXPECT_TRUE(sampler_balances(&sampler));
}

/* Each new task is unthrottled, and must not end again the period that the last one ended. */
TEST(a_throttled_session_ends_each_period_once)
{
	struct pmutap_options options = { .budget = PMUTAP_BUDGET_MIN };
	const __u64 period = 500 * USEC;
	struct perf_event_attr attr = cpu_clock_attr(period);
	struct sampler sampler;

	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	attr.inherit = 1;
	sampler_open_with(&sampler, &attr, 0, 0, &options, RING_PAGES);
	event_enable(sampler.fd);
	spin(200 * period);
	for (int i = 0; i < 2 * NR_TASKS; i++)
		run_in_thread(body_spin, INSTRUCTIONS(EACH(period)));
	EXPECT_TRUE(sampler_balances(&sampler));
	EXPECT_GT(sampler.throttles, 0);
	EXPECT_LE(event_stats(sampler.fd).triggers, event_count(sampler.fd) / period + 1);
}

TEST(a_wall_clock_gives_them_their_running_time)
{
	struct pmutap_options options = { .clock = PMUTAP_CLOCK_WALL };
	struct perf_event_attr attr = cpu_clock_attr(2 * MSEC);
	struct sampler sampler;
	__u64 spinning = 0;

	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	attr.inherit = 1;
	sampler_open_with(&sampler, &attr, 0, 0, &options, RING_PAGES);
	event_enable(sampler.fd);
	for (int i = 0; i < NR_TASKS; i++)
		run_in_thread(body_spin, INSTRUCTIONS(EACH(2 * MSEC)));
	for_each_sample(&sampler, sample)
		spinning += IN_CODE(spin, sample.ip) ? sample.period : 0;
	EXPECT_NEAR(spinning, NR_TASKS * EACH(2 * MSEC), 10);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_HARNESS_MAIN
