// SPDX-License-Identifier: GPL-2.0-only
// guests: icount+smp arch=arm64 kernel=6.12
/* The wall clock, for a thread whose time is spread over the events of two CPUs. */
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

TEST_HARNESS_MAIN
