// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
// guests: pmu-intel+nowatchdog+icount kernel=6.12
/* The sampling rate: jitter, frequency mode and the budget. */
#include "lib/harness.h"

#define PERIOD	(500 * USEC)

FIXTURE(rate) {
	struct perf_event_attr attr;
	struct pmutap_options options;
	struct sampler sampler;
};

FIXTURE_VARIANT(rate) {
	__u32 type;
};

/* Event 0 is cycles of the one type and cpu-clock of the other. */
FIXTURE_VARIANT_ADD(rate, cycles) { PERF_TYPE_HARDWARE };
FIXTURE_VARIANT_ADD(rate, cpu_clock) { PERF_TYPE_SOFTWARE };

FIXTURE_SETUP(rate)
{
	REQUIRE_MODULE();
	REQUIRE_EXACT_TIME();
	if (variant->type == PERF_TYPE_HARDWARE)
		REQUIRE_PMU();
	pin_to_cpu(0);
	self->attr = sampling_attr(variant->type, 0, PERIOD);
}

FIXTURE_TEARDOWN(rate)
{
	EXPECT_TRUE(sampler_balances(&self->sampler));
}

static struct sampler *start(FIXTURE_DATA(rate) * const self)
{
	sampler_open_with(&self->sampler, &self->attr, 0, -1, &self->options, 16 * RING_PAGES);
	event_enable(self->sampler.fd);
	return &self->sampler;
}

TEST_F(rate, jitter_is_unbiased_and_samples_carry_their_true_weight)
{
	__u64 least = ~0ULL, most = 0, last = 0, true_weights = 0;
	struct sampler *sampler;

	self->options.flags = PMUTAP_F_JITTER;
	sampler = start(self);
	spin(1500 * PERIOD);
	event_disable(sampler->fd);

	for_each_sample(sampler, sample) {
		least = sample.period < least ? sample.period : least;
		most = sample.period > most ? sample.period : most;
		true_weights += llabs((__s64)(sample.time - last - sample.period)) < PERIOD / 20;
		last = sample.time;
	}
	EXPECT_WITHIN(least, PERIOD / 2, PERIOD * 0.6);
	EXPECT_WITHIN(most, PERIOD * 1.4, PERIOD * 1.5);
	/* Five standard errors of the mean of so many. */
	EXPECT_NEAR(sampler->periods / sampler->samples, PERIOD, 3.8);
	EXPECT_NEAR(sampler->periods, event_count(sampler->fd), 0.2);
	EXPECT_GE(true_weights, sampler->samples * 9 / 10);
}

/* Follows the clock, so that the cost of sampling cannot shift the phase. */
static void split_each_period(__u64 period, __u64 duration)
{
	__u64 end = now_ns() + duration;

	for (__u64 now = now_ns(); now < end; now = now_ns()) {
		__u64 phase = now % period;

		if (phase < period * 3 / 10)
			spin_a(period * 3 / 10 - phase);
		else
			spin_b(period - phase);
	}
}

TEST_F(rate, jitter_sees_through_a_load_that_beats_with_the_period)
{
	struct sampler *sampler;
	double a = 0, b = 0;

	self->options.flags = PMUTAP_F_JITTER;
	self->attr.sample_period = PERIOD / 2;
	sampler = start(self);
	/* Three points are five standard errors of 6,000 samples. */
	for (int i = 0; i < 3; i++) {
		split_each_period(PERIOD / 2, 1000 * PERIOD);
		for_each_sample(sampler, sample) {
			a += IN_CODE(spin_a, sample.ip) * sample.period;
			b += IN_CODE(spin_b, sample.ip) * sample.period;
		}
	}
	EXPECT_WITHIN(100 * a / (a + b), 27, 33);
}

TEST_F(rate, frequency_settles_within_a_few_samples)
{
	struct sampler *sampler;

	self->attr.freq = 1;
	self->attr.sample_freq = SEC / PERIOD;
	sampler = start(self);
	spin(100 * PERIOD);
	event_disable(sampler->fd);
	for_each_sample(sampler, sample)
		if (sampler->samples > 8)
			EXPECT_NEAR(sample.period, PERIOD, 5);
	EXPECT_NEAR(sampler->samples, event_count(sampler->fd) / PERIOD, 8);
}

TEST_F(rate, frequency_does_not_flood_after_a_sleep)
{
	struct sampler *sampler;

	self->attr.freq = 1;
	self->attr.sample_freq = SEC / PERIOD;
	sampler = start(self);
	spin(20 * PERIOD);
	sampler_drain(sampler);

	for (int burst = 0; burst < 5; burst++) {
		__u64 before = sampler->samples;

		sleep_ns(500 * PERIOD);
		burn_user(20 * PERIOD);
		for_each_sample(sampler, sample)
			EXPECT_GE(sample.period, PERIOD / 2);
		EXPECT_WITHIN(sampler->samples - before, 18, 23);
	}
}

/* What share of the time a loop loses to everything else, in percent. */
static double overhead_of_spin(__u64 instructions)
{
	__u64 elapsed = now_ns();

	spin_deep(100, instructions);
	elapsed = now_ns() - elapsed;
	return 100.0 * (elapsed - instructions) / elapsed;
}

/* Far over a small budget: the shortest period, and deep chains. */
static struct sampler *start_overload(FIXTURE_DATA(rate) * const self, __u32 budget)
{
	self->options.budget = budget;
	self->attr.sample_period = 1;
	self->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	return start(self);
}

TEST_F(rate, the_budget_bounds_the_cost_and_says_so)
{
	double quiet = overhead_of_spin(100 * MSEC);
	struct sampler *sampler = start_overload(self, 10000);
	struct pmutap_stats stats;

	/* Until what was saved up has been spent. */
	overhead_of_spin(20 * MSEC);
	/* The budget is 1%.  Getting to the handler cannot be timed, and is charged a flat price. */
	EXPECT_WITHIN(overhead_of_spin(300 * MSEC) - quiet, 0.7, 1.4);
	event_disable(sampler->fd);
	sampler_drain(sampler);
	stats = event_stats(sampler->fd);

	EXPECT_GE(sampler->throttles, 2);
	EXPECT_EQ(stats.throttles, sampler->throttles);
	EXPECT_WITHIN(sampler->unthrottles, sampler->throttles - 1, sampler->throttles);
	EXPECT_GT(stats.outcomes[PMUTAP_SKIPPED_THROTTLED], sampler->samples);
	/* Throttling stops the samples, not the count. */
	EXPECT_NEAR(event_count(sampler->fd), 320 * MSEC, 3);
}

TEST_F(rate, a_throttled_event_recovers)
{
	struct sampler *sampler = start_overload(self, 20000);
	__u64 period = 4 * MSEC, throttles;

	while (!event_stats(sampler->fd).throttles)
		spin(5 * MSEC);
	must(ioctl(sampler->fd, PERF_EVENT_IOC_PERIOD, &period));
	spin(200 * MSEC);
	sampler_drain(sampler);
	throttles = event_stats(sampler->fd).throttles;

	burn_user(50 * period);
	EXPECT_WITHIN(sampler_drain(sampler), 49, 51);
	EXPECT_EQ(throttles, event_stats(sampler->fd).throttles);
}

TEST_F(rate, an_overloaded_session_slows_no_other)
{
	struct perf_event_attr modest = self->attr, timer = cpu_clock_attr(PERIOD);
	struct sampler beside, after;

	/* Under --icount only one hardware event interrupts on time. */
	sampler_open(&beside, &timer, 0, -1);
	session_end();
	start_overload(self, 10000);
	event_spin(beside.fd, 200 * PERIOD);
	event_disable(self->sampler.fd);
	ASSERT_GT(event_stats(self->sampler.fd).throttles, 0);

	session_end();
	sampler_open(&after, &modest, 0, -1);
	event_spin(after.fd, 200 * PERIOD);

	EXPECT_TRUE(sampler_balances(&beside));
	EXPECT_TRUE(sampler_balances(&after));
	EXPECT_NEAR(beside.samples, event_count(beside.fd) / PERIOD, 1);
	EXPECT_NEAR(after.samples, event_count(after.fd) / PERIOD, 1);
	EXPECT_EQ(0, beside.throttles + after.throttles);
}

TEST_HARNESS_MAIN
