// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.1,6.12,latest
// guests: icount arch=x86_64 kernel=debug suite=extra
// guests: pmu-intel+nowatchdog+icount kernel=6.12
// guests: pmu-amd+nowatchdog+icount kernel=6.1
/* Samples: how many there are, where they fall and what their fields hold. */
#include "lib/harness.h"

#define PERIOD	longer_if_debug(MSEC, 4)
#define SAMPLES	100
#define WORK	(SAMPLES * PERIOD)

FIXTURE(sample) {
	struct perf_event_attr attr;
	struct sampler sampler;
};

FIXTURE_VARIANT(sample) {
	bool hardware;
	__u64 config;
	bool per_cpu;
};

FIXTURE_VARIANT_ADD(sample, cycles) { .hardware = true };
FIXTURE_VARIANT_ADD(sample, cycles_per_cpu) { .hardware = true, .per_cpu = true };
FIXTURE_VARIANT_ADD(sample, task_clock) { .config = PERF_COUNT_SW_TASK_CLOCK };
FIXTURE_VARIANT_ADD(sample, cpu_clock_per_cpu) { .per_cpu = true };

FIXTURE_SETUP(sample)
{
	REQUIRE_EXACT_TIME();
	if (variant->hardware)
		REQUIRE_PMU();
	self->attr = sampling_attr(variant->hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
				   variant->config, PERIOD);
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN(sample)
{
	if (self->sampler.fd)
		EXPECT_TRUE(sampler_balances(&self->sampler));
}

static struct sampler *start(FIXTURE_DATA(sample) * const self,
			     const FIXTURE_VARIANT(sample) * const variant)
{
	sampler_open(&self->sampler, &self->attr, variant->per_cpu ? -1 : 0,
		     variant->per_cpu ? 0 : -1);
	event_enable(self->sampler.fd);
	return &self->sampler;
}

TEST_F(sample, one_for_each_period)
{
	struct sampler *sampler = start(self, variant);
	__u64 count;

	spin(WORK);
	event_disable(sampler->fd);
	count = event_count(sampler->fd);
	EXPECT_NEAR(count, WORK, 10);
	/* A CPU's timer keeps to deadlines that all CPUs share, so its first may be early. */
	EXPECT_WITHIN(sampler_drain(sampler), count / PERIOD - 1,
		      count / PERIOD + (variant->per_cpu && !variant->hardware));
	EXPECT_EQ(sampler->samples * PERIOD, sampler->periods);
}

TEST_F(sample, a_period_goes_on_where_it_was_stopped)
{
	struct sampler *sampler = start(self, variant);

	for (int i = 0; i < 400; i++)
		event_spin(sampler->fd, PERIOD * 3 / 10);
	EXPECT_NEAR(sampler_drain(sampler), (double)event_count(sampler->fd) / PERIOD, 10);
}

TEST_F(sample, fields)
{
	struct sampler *sampler;
	__u64 begin, end, id;
	int in_loop = 0;

	self->attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID |
				  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	self->attr.use_clockid = 1;
	self->attr.clockid = CLOCK_MONOTONIC;
	begin = now_ns();
	sampler = start(self, variant);
	spin(WORK);
	event_disable(sampler->fd);
	end = now_ns();
	id = event_id(sampler->fd);

	for_each_sample(sampler, sample) {
		EXPECT_EQ(id, sample.identifier);
		EXPECT_EQ(id, sample.id);
		EXPECT_EQ(id, sample.stream_id);
		EXPECT_EQ(0, sample.cpu);
		EXPECT_EQ(0, sample.cpu_reserved);
		EXPECT_EQ(PERIOD, sample.period);
		EXPECT_WITHIN(sample.time, begin + 1, end);
		begin = sample.time;
		EXPECT_EQ(is_kernel_address(sample.ip), sample_in_kernel(&sample));
		EXPECT_NE(sample_in_user(&sample), sample_in_kernel(&sample));
		if (!IN_CODE(spin, sample.ip))
			continue;
		in_loop++;
		EXPECT_EQ(getpid(), (pid_t)sample.pid);
		EXPECT_EQ(gettid(), (pid_t)sample.tid);
	}
	EXPECT_NEAR(in_loop, SAMPLES, 5);
}

TEST_F(sample, three_functions_get_their_shares)
{
	struct sampler *sampler = start(self, variant);
	double a = 0, b = 0, c = 0;

	/* A round is no multiple of the period. */
	for (int round = 0; round < (int)longer_if_debug(40, 4); round++) {
		spin_a(6 * 737300);
		spin_b(3 * 737300);
		spin_c(1 * 737300);
	}
	event_disable(sampler->fd);
	for_each_sample(sampler, sample) {
		a += IN_CODE(spin_a, sample.ip);
		b += IN_CODE(spin_b, sample.ip);
		c += IN_CODE(spin_c, sample.ip);
	}
	EXPECT_WITHIN(100 * a / sampler->samples, 57, 63);
	EXPECT_WITHIN(100 * b / sampler->samples, 27, 33);
	EXPECT_WITHIN(100 * c / sampler->samples, 7, 13);
}

struct modes {
	int user, kernel;
};

/* Fifty periods in user mode and ten in the kernel. */
static struct modes sample_both_modes(struct sampler *sampler)
{
	struct modes modes = {};

	spin(50 * PERIOD);
	burn_kernel(10 * PERIOD);
	event_disable(sampler->fd);
	for_each_sample(sampler, sample) {
		modes.user += !is_kernel_address(sample.ip);
		modes.kernel += is_kernel_address(sample.ip);
	}
	return modes;
}

TEST_F(sample, exclude_kernel)
{
	struct modes modes;

	self->attr.exclude_kernel = 1;
	modes = sample_both_modes(start(self, variant));
	EXPECT_WITHIN(modes.user, 46, 55);
	EXPECT_EQ(0, modes.kernel);
}

TEST_F(sample, exclude_user)
{
	struct modes modes;

	self->attr.exclude_user = 1;
	modes = sample_both_modes(start(self, variant));
	EXPECT_EQ(0, modes.user);
	EXPECT_WITHIN(modes.kernel, 7, 15);
}

TEST_F(sample, only_a_cpu_event_sees_other_tasks)
{
	struct sampler *sampler = start(self, variant);
	struct thread thread;
	int of_thread = 0;

	thread_start(&thread, body_spin, INSTRUCTIONS(WORK / 2));
	spin(WORK / 2);
	thread_join(&thread);
	event_disable(sampler->fd);
	for_each_sample(sampler, sample) {
		if ((pid_t)sample.tid != thread.tid)
			continue;
		of_thread++;
		EXPECT_EQ(getpid(), (pid_t)sample.pid);
	}
	EXPECT_NEAR(of_thread, variant->per_cpu ? SAMPLES / 2 : 0, 15);
}

TEST_F(sample, frequency)
{
	struct sampler *sampler;

	self->attr.freq = 1;
	self->attr.sample_freq = 2 * SEC / PERIOD;
	sampler = start(self, variant);
	spin(WORK / 2);
	sampler_drain(sampler);
	burn_user(WORK);
	EXPECT_NEAR(sampler_drain(sampler), 200, 5);
	EXPECT_NEAR(sampler->periods, event_count(sampler->fd), 2);
}

TEST_HARNESS_MAIN
