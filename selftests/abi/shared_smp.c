// SPDX-License-Identifier: GPL-2.0-only
// guests: icount+smp arch=arm64 kernel=6.12
// guests: pmu-intel+icount+smp kernel=6.12
/* Kernel counters, as tasks move between CPUs and CPUs come and go. */
#include "abi/shared.h"

FIXTURE(smp) {
};

FIXTURE_SETUP(smp)
{
	REQUIRE_PMU();
	REQUIRE_CPUS(2);
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN_PARENT(smp)
{
	set_cpu_online(1, true);
}

static void spin_on(int cpu)
{
	pin_to_cpu(cpu);
	spin(WORK);
	pin_to_cpu(0);
}

/*
 * An emulator that runs its CPUs in turn counts the turns of the other as cycles, so the
 * reference is perf, and the counts are those of the same stretch of time.
 */
TEST_F(smp, time_on_another_cpu_is_no_stall)
{
	struct perf_event_attr attr = user_cycles(0);
	int ours = open_shared(&attr, 0, 1, 0);
	int theirs = must(event_open_on(ON_PERF, &attr, 0, 1, -1, 0));
	struct reading mine, perfs;

	event_enable(ours);
	event_enable(theirs);
	for (int i = 0; i < 6; i++)
		spin_on(i % 2);
	mine = event_read(ours);
	perfs = event_read(theirs);
	EXPECT_GE(mine.value, 3 * WORK);
	EXPECT_NEAR(mine.value, perfs.value, 0.1);
	EXPECT_NEAR(mine.running, perfs.running, 1);
	EXPECT_NEAR(mine.enabled, perfs.enabled, 1);
}

/* A worker makes the new kernel counter, a moment after the CPU is back. */
static void plug_in(void)
{
	must(set_cpu_online(1, true));
	sleep_ns(200 * MSEC);
}

TEST_F(smp, a_cpu_is_sampled_whenever_it_is_online)
{
	struct perf_event_attr attr = user_cycles(PERIOD);
	struct sampler sampler;

	must(set_cpu_online(1, false));
	sample_shared(&sampler, &attr, -1, 1, PMUTAP_F_HOTPLUG);
	event_enable(sampler.fd);
	for (int round = 1; round <= 3; round++) {
		plug_in();
		spin_on(1);
		must(set_cpu_online(1, false));
		EXPECT_GE(sampler_drain(&sampler), 99);
		EXPECT_GE(event_count(sampler.fd), round * WORK);
		EXPECT_WITHIN(event_count(sampler.fd) - sampler.periods, 0, 2 * round * PERIOD);
	}
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(smp, a_tracepoint_is_too)
{
	struct perf_event_attr attr =
		counting_attr(PERF_TYPE_TRACEPOINT, tracepoint_id("syscalls/sys_enter_getppid"));
	int fd = open_shared(&attr, -1, 1, PMUTAP_F_HOTPLUG);

	event_enable(fd);
	must(set_cpu_online(1, false));
	plug_in();
	pin_to_cpu(1);
	for (int i = 0; i < 10; i++)
		getppid();
	EXPECT_EQ(10, event_count(fd));
}

TEST_HARNESS_MAIN
