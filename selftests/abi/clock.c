// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
// guests: icount arch=x86_64 kernel=debug suite=extra
/* cpu-clock and task-clock: the sources that every machine has. */
#include "lib/harness.h"

#define PERIOD	longer_if_debug(MSEC, 4)

FIXTURE(clock) {
	struct perf_event_attr attr;
	struct sampler sampler;
};

FIXTURE_SETUP(clock)
{
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->attr = cpu_clock_attr(PERIOD);
}

FIXTURE_TEARDOWN(clock)
{
	if (self->sampler.fd)
		EXPECT_TRUE(sampler_balances(&self->sampler));
}

TEST_F(clock, a_task_counts_its_cpu_time_and_a_cpu_all_time)
{
	struct perf_event_attr task_clock = counting_attr(PERF_TYPE_SOFTWARE,
							  PERF_COUNT_SW_TASK_CLOCK);
	struct perf_event_attr cpu_clock = cpu_clock_attr(0);
	int fds[] = {
		event_open(&task_clock, 0, -1),
		event_open(&cpu_clock, 0, -1),
		event_open(&cpu_clock, -1, 0),
	};
	__u64 used = cpu_time_ns(), elapsed = now_ns();

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		event_enable(fds[i]);
	for (int i = 0; i < 10; i++) {
		spin(longer_if_debug(10 * MSEC, 10));
		sleep_ns(20 * MSEC);
	}
	EXPECT_NEAR(event_count(fds[0]), cpu_time_ns() - used, 1);
	EXPECT_NEAR(event_count(fds[1]), cpu_time_ns() - used, 1);
	EXPECT_NEAR(event_count(fds[2]), now_ns() - elapsed, 1);
}

/*
 * An interrupt can be late but never early, so the earliest of some samples
 * shows where the deadline lay.
 */
static __s64 phase_of_next(struct sampler *sampler, int samples, __u64 origin)
{
	__s64 earliest = INT64_MAX, period = sampler->attr.sample_period;
	struct sample sample;

	while (samples-- && sampler_next(sampler, &sample)) {
		__s64 phase = (sample.time - origin + period / 2) % period - period / 2;

		if (phase < earliest)
			earliest = phase;
	}
	return earliest;
}

TEST_F(clock, does_not_drift)
{
	struct sampler *sampler = &self->sampler;
	struct sample first;
	__s64 at_start;

	self->attr.use_clockid = 1;
	self->attr.clockid = CLOCK_MONOTONIC;
	sampler_open(sampler, &self->attr, -1, 0);
	event_spin(sampler->fd, 1000 * PERIOD);

	ASSERT_TRUE(sampler_next(sampler, &first));
	at_start = phase_of_next(sampler, 20, first.time);
	phase_of_next(sampler, 950, first.time);
	/* Two nanoseconds a period would show. */
	EXPECT_WITHIN(phase_of_next(sampler, 20, first.time) - at_start, -1900, 1900);
	sampler_drain(sampler);
	EXPECT_WITHIN(sampler->samples, event_count(sampler->fd) / PERIOD - 1,
		      event_count(sampler->fd) / PERIOD + 1);
}

TEST_F(clock, cpu_events_share_their_deadlines)
{
	struct sampler other;
	struct sample first;

	REQUIRE_MODULE();
	sampler_open(&self->sampler, &self->attr, -1, 0);
	sampler_open(&other, &self->attr, -1, 0);
	event_enable(self->sampler.fd);
	spin(PERIOD * 5 / 2);
	event_spin(other.fd, 20 * PERIOD);

	ASSERT_TRUE(sampler_next(&self->sampler, &first));
	EXPECT_WITHIN(phase_of_next(&other, 19, first.time), PERIOD / -10.0, PERIOD / 10.0);
	EXPECT_GE(other.samples, 19);
	EXPECT_TRUE(sampler_balances(&other));
}

TEST_F(clock, a_period_is_raised_to_the_smallest)
{
	struct pmutap_options options = { .budget = PMUTAP_BUDGET_MAX };
	struct sampler *sampler = &self->sampler;
	__u64 smallest;

	REQUIRE_MODULE();
	smallest = module_info().min_timer_period;
	EXPECT_LE(smallest, 20 * USEC);

	self->attr.sample_period = 1;
	sampler_open_with(sampler, &self->attr, 0, -1, &options, RING_PAGES);
	event_spin(sampler->fd, 500 * smallest);
	for_each_sample(sampler, sample)
		ASSERT_GE(sample.period, smallest);
	EXPECT_NEAR(event_stats(sampler->fd).triggers, event_count(sampler->fd) / smallest, 2);
	EXPECT_GE(sampler->samples, 100);
}

TEST_F(clock, several_periods_and_contents_at_once)
{
	const struct {
		__u64 config, period, fields;
		pid_t pid;
	} kinds[] = {
		{ PERF_COUNT_SW_CPU_CLOCK, 700 * USEC, PERF_SAMPLE_IP, -1 },
		{ PERF_COUNT_SW_CPU_CLOCK, PERIOD, SAMPLE_BASIC | PERF_SAMPLE_CALLCHAIN, -1 },
		{ PERF_COUNT_SW_CPU_CLOCK, PERIOD, PERF_SAMPLE_TIME | PERF_SAMPLE_CPU, 0 },
		{ PERF_COUNT_SW_TASK_CLOCK, 3100 * USEC, SAMPLE_BASIC | PERF_SAMPLE_READ, 0 },
	};
	struct sampler samplers[ARRAY_SIZE(kinds)];

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		self->attr.config = kinds[i].config;
		self->attr.sample_period = kinds[i].period;
		self->attr.sample_type = kinds[i].fields;
		sampler_open(&samplers[i], &self->attr, kinds[i].pid, 0);
		event_enable(samplers[i].fd);
	}
	/* They end one by one, and the rest must go on. */
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		spin(50 * PERIOD);
		EXPECT_TRUE(sampler_balances(&samplers[i]));
		EXPECT_NEAR(samplers[i].samples, event_count(samplers[i].fd) / kinds[i].period, 2);
		EXPECT_GE(samplers[i].samples, (i + 1) * 49 * PERIOD / kinds[i].period);
		sampler_close(&samplers[i]);
	}
}

/* 50 periods in user mode, 20 in the kernel and 80 idle; returns idle samples. */
static int visit_every_mode(struct sampler *sampler)
{
	int idle = 0;

	event_enable(sampler->fd);
	spin(50 * PERIOD);
	burn_kernel(20 * PERIOD);
	sleep_ns(80 * PERIOD);
	event_disable(sampler->fd);
	for_each_sample(sampler, sample)
		idle += !sample.tid;
	return idle;
}

TEST_F(clock, counts_user_kernel_and_idle_hits)
{
	struct pmutap_stats stats;
	int idle;

	REQUIRE_MODULE();
	sampler_open(&self->sampler, &self->attr, -1, 0);
	idle = visit_every_mode(&self->sampler);
	stats = event_stats(self->sampler.fd);

	EXPECT_WITHIN(stats.hits_user, 47, 56);
	EXPECT_WITHIN(stats.hits_kernel, 16, 28);
	EXPECT_WITHIN(stats.hits_idle, 74, 81);
	EXPECT_EQ((__u64)idle, stats.hits_idle);
	EXPECT_EQ(self->sampler.samples, stats.hits_user + stats.hits_kernel + stats.hits_idle);
}

TEST_F(clock, exclude_idle)
{
	self->attr.exclude_idle = 1;
	sampler_open(&self->sampler, &self->attr, -1, 0);
	EXPECT_EQ(0, visit_every_mode(&self->sampler));
	EXPECT_WITHIN(self->sampler.samples, 68, 80);
	if (default_backend() == ON_MODULE)
		EXPECT_WITHIN(event_stats(self->sampler.fd).outcomes[PMUTAP_FILTERED_IDLE], 74, 81);
}

TEST_F(clock, excluded_modes_are_accounted)
{
	struct pmutap_stats stats;

	REQUIRE_MODULE();
	self->attr.exclude_user = 1;
	sampler_open(&self->sampler, &self->attr, -1, 0);
	visit_every_mode(&self->sampler);
	stats = event_stats(self->sampler.fd);
	EXPECT_WITHIN(stats.outcomes[PMUTAP_FILTERED_MODE], 47, 56);
}

TEST_F(clock, a_task_that_runs_in_short_bursts_is_sampled)
{
	struct sampler *sampler = &self->sampler;

	self->attr.config = PERF_COUNT_SW_TASK_CLOCK;
	sampler_open(sampler, &self->attr, 0, -1);
	event_enable(sampler->fd);
	for (int i = 0; i < 300; i++) {
		spin(PERIOD / 3);
		sleep_ns(PERIOD * 2 / 3);
	}
	EXPECT_NEAR(sampler_drain(sampler), event_count(sampler->fd) / PERIOD, 5);
	EXPECT_GE(sampler->samples, 95);
}

TEST_HARNESS_MAIN
