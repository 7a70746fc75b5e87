// SPDX-License-Identifier: GPL-2.0-only
// guests: icount+smp arch=arm64 kernel=6.12
/* The wall clock, for a thread whose time is spread over the events of two CPUs. */
#include <sched.h>

#include "lib/harness.h"

#define PERIOD	MSEC

static void wander(void *gate)
{
	for (int step = 0; step < 40; step++) {
		pin_to_cpu(step % 2);
		spin(3 * PERIOD);
		sleep_ns(7 * PERIOD);
	}
	gate_open(gate);
	body_sleep_forever(NULL);
}

TEST(a_wandering_thread_is_charged_once)
{
	struct pmutap_options wall = { .clock = PMUTAP_CLOCK_WALL };
	struct perf_event_attr attr = cpu_clock_attr(PERIOD);
	__u64 at_most, at_least;
	struct sampler on_cpu[2];
	struct child child;
	struct gate done;

	REQUIRE_MODULE();
	REQUIRE_CPUS(2);
	pin_to_cpu(0);
	gate_init(&done);
	child_fork(&child, wander, &done);
	for (int cpu = 0; cpu < 2; cpu++)
		sampler_open_with(&on_cpu[cpu], &attr, child.pid, cpu, &wall, 8 * RING_PAGES);
	at_most = now_ns();
	event_enable(on_cpu[0].fd);
	event_enable(on_cpu[1].fd);
	at_least = now_ns();
	child_release(&child);
	gate_wait(&done);
	at_least = now_ns() - at_least;
	event_disable(on_cpu[0].fd);
	event_disable(on_cpu[1].fd);
	at_most = now_ns() - at_most;

	for (int cpu = 0; cpu < 2; cpu++) {
		EXPECT_TRUE(sampler_balances(&on_cpu[cpu]));
		EXPECT_GT(on_cpu[cpu].periods, at_least / 4);
	}
	EXPECT_WITHIN(on_cpu[0].periods + on_cpu[1].periods, at_least * 0.97, at_most * 1.03);
	child_kill(&child);
}

static __u64 time_of(struct sampler *sampler, pid_t tid)
{
	__u64 time = 0;

	for_each_sample(sampler, sample)
		time += sample.tid == tid ? sample.period : 0;
	return time;
}

static void sleep_once(void *gate)
{
	gate_wait(gate);
	body_sleep_forever(NULL);
}

FIXTURE(sleeper) {
	struct perf_event_attr attr;
	struct child child;
	struct gate alarm;
	pid_t target;
};

FIXTURE_VARIANT(sleeper) {
	bool cpu_wide;
};

FIXTURE_VARIANT_ADD(sleeper, task) { false };
FIXTURE_VARIANT_ADD(sleeper, cpus) { true };

FIXTURE_SETUP(sleeper)
{
	REQUIRE_MODULE();
	REQUIRE_CPUS(2);
	pin_to_cpu(0);
	self->attr = cpu_clock_attr(PERIOD);
	gate_init(&self->alarm);
	child_fork(&self->child, sleep_once, &self->alarm);
	child_release(&self->child);
	sleep_ns(10 * PERIOD);
	self->target = variant->cpu_wide ? -1 : self->child.pid;
}

FIXTURE_TEARDOWN(sleeper)
{
	child_kill(&self->child);
}

/* What the scans of CPU 0's event have reported, CPU 1's must not report again. */
TEST_F(sleeper, that_wakes_on_another_cpu_is_charged_once)
{
	struct pmutap_options wall = { .clock = PMUTAP_CLOCK_WALL, .idle_period = 20 * PERIOD };
	struct sampler on_cpu[2];
	cpu_set_t second = {};
	__u64 elapsed;

	for (int cpu = 0; cpu < 2; cpu++)
		sampler_open_with(&on_cpu[cpu], &self->attr, self->target, cpu, &wall, 8 * RING_PAGES);
	elapsed = now_ns();
	event_enable(on_cpu[0].fd);
	event_enable(on_cpu[1].fd);
	sleep_ns(310 * PERIOD);
	CPU_SET(1, &second);
	must(sched_setaffinity(self->child.pid, sizeof(second), &second));
	gate_open(&self->alarm);
	sleep_ns(90 * PERIOD);
	event_disable(on_cpu[0].fd);
	event_disable(on_cpu[1].fd);
	elapsed = now_ns() - elapsed;

	EXPECT_WITHIN(time_of(&on_cpu[0], self->child.pid) + time_of(&on_cpu[1], self->child.pid),
		      397 * PERIOD, elapsed + PERIOD);
}

TEST_F(sleeper, loses_nothing_to_an_event_that_has_closed)
{
	struct pmutap_options wall = { .clock = PMUTAP_CLOCK_WALL, .idle_period = SEC };
	struct sampler first, second;
	__u64 elapsed;

	sampler_open_with(&first, &self->attr, self->target, 0, &wall, RING_PAGES);
	sampler_open_with(&second, &self->attr, self->target, 0, &wall, RING_PAGES);
	event_enable(first.fd);
	elapsed = now_ns();
	event_enable(second.fd);
	sleep_ns(100 * PERIOD);
	event_disable(first.fd);
	sampler_close(&first);
	sleep_ns(100 * PERIOD);
	event_disable(second.fd);
	elapsed = now_ns() - elapsed;

	EXPECT_WITHIN(time_of(&second, self->child.pid), 199 * PERIOD, elapsed + PERIOD);
}

TEST_HARNESS_MAIN
