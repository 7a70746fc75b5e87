// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12,debug
// guests: pmu-amd+nowatchdog kernel=6.12
/* Events across CPU hotplug and suspend. */
#include "lib/harness.h"

#define PERIOD	MSEC
#define PM_TEST	"/sys/power/pm_test"

FIXTURE(power) {
	struct perf_event_attr attr;
	struct pmutap_options follow;
};

FIXTURE_VARIANT(power) {
	__u32 type;
	__u32 clock;
};

/* Event 0 is cycles of the one type and cpu-clock of the other. */
FIXTURE_VARIANT_ADD(power, cycles) { .type = PERF_TYPE_HARDWARE };
FIXTURE_VARIANT_ADD(power, cpu_clock) { .type = PERF_TYPE_SOFTWARE };

FIXTURE_SETUP(power)
{
	REQUIRE_MODULE();
	REQUIRE_CPUS(2);
	if (variant->type == PERF_TYPE_HARDWARE)
		REQUIRE_PMU();
	self->attr = sampling_attr(variant->type, 0, PERIOD);
	self->attr.sample_type |= PERF_SAMPLE_CPU;
	self->follow.flags = PMUTAP_F_HOTPLUG;
}

FIXTURE_TEARDOWN_PARENT(power)
{
	must(set_cpu_online(1, true));
}

/* Run on a CPU until it has given some samples; the test times out if not. */
static void await_samples_from(struct sampler *sampler, unsigned int cpu)
{
	int found = 0;

	pin_to_cpu(cpu);
	sampler_drain(sampler);
	while (found < 5) {
		spin(PERIOD);
		for_each_sample(sampler, sample)
			found += sample.cpu == cpu && (pid_t)sample.tid == gettid();
	}
	pin_to_cpu(0);
}

TEST_F(power, samples_come_whenever_the_cpu_is_up)
{
	struct sampler sampler;

	sampler_open_with(&sampler, &self->attr, -1, 1, &self->follow, RING_PAGES);
	event_enable(sampler.fd);
	for (int round = 0; round < 2; round++) {
		__u64 count, head;

		await_samples_from(&sampler, 1);
		must(set_cpu_online(1, false));
		count = event_count(sampler.fd);
		head = ring_head(&sampler.ring);
		sleep_ns(5 * PERIOD);
		EXPECT_GT(count, 0);
		EXPECT_EQ(count, event_count(sampler.fd));
		EXPECT_EQ(head, ring_head(&sampler.ring));
		must(set_cpu_online(1, true));
	}
	await_samples_from(&sampler, 1);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(power, a_cpu_that_is_offline_at_the_start)
{
	struct sampler sampler, disabled;

	must(set_cpu_online(1, false));
	EXPECT_EQ(ENODEV, open_errno(&self->attr, -1, 1, NULL));
	EXPECT_EQ(0, open_errno(&self->attr, -1, 1, &self->follow));
	sampler_open_with(&sampler, &self->attr, -1, 1, &self->follow, RING_PAGES);
	sampler_open_with(&disabled, &self->attr, -1, 1, &self->follow, RING_PAGES);
	event_enable(sampler.fd);
	event_spin(disabled.fd, PERIOD);
	EXPECT_EQ(0, event_count(sampler.fd));

	must(set_cpu_online(1, true));
	await_samples_from(&sampler, 1);
	EXPECT_EQ(0, event_count(disabled.fd));
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(power, a_tasks_event_follows_it_off_a_cpu_and_back)
{
	struct sampler sampler;

	sampler_open(&sampler, &self->attr, 0, -1);
	event_enable(sampler.fd);
	pin_to_cpu(1);
	must(set_cpu_online(1, false));
	await_samples_from(&sampler, 0);
	must(set_cpu_online(1, true));
	await_samples_from(&sampler, 1);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(power, an_event_is_read_and_closed_while_its_cpu_is_down)
{
	__u64 alive = module_info().events_alive;
	struct sampler sampler;

	sampler_open(&sampler, &self->attr, -1, 1);
	event_enable(sampler.fd);
	await_samples_from(&sampler, 1);
	must(set_cpu_online(1, false));
	EXPECT_GE(event_count(sampler.fd), 4 * PERIOD);
	EXPECT_TRUE(sampler_balances(&sampler));
	sampler_close(&sampler);
	EXPECT_TRUE(events_alive_fall_to(alive));
}

/* Go through suspend as far as pm_test lets a guest, and straight back. */
static void suspend_and_resume(void)
{
	bool deep = !write_text("/sys/power/mem_sleep", "deep");

	if (shell("modprobe keep_devices"))
		die("the guest's devices would not survive a suspend");
	must(write_text("/sys/module/suspend/parameters/pm_test_delay", "0"));
	must(write_text(PM_TEST, deep ? "core" : "platform"));
	must(write_text("/sys/power/state", "mem"));
	must(write_text(PM_TEST, "none"));
}

TEST_F(power, events_go_on_after_a_suspend)
{
	struct sampler on_cpu[2], on_task;

	REQUIRE(!access(PM_TEST, F_OK), "a kernel with pm_test");
	for (int cpu = 0; cpu < 2; cpu++) {
		sampler_open_with(&on_cpu[cpu], &self->attr, -1, cpu, &self->follow, RING_PAGES);
		event_enable(on_cpu[cpu].fd);
	}
	sampler_open(&on_task, &self->attr, 0, -1);
	event_enable(on_task.fd);
	suspend_and_resume();

	for (int cpu = 0; cpu < 2; cpu++) {
		await_samples_from(&on_cpu[cpu], cpu);
		await_samples_from(&on_task, cpu);
		EXPECT_TRUE(sampler_balances(&on_cpu[cpu]));
	}
	EXPECT_TRUE(sampler_balances(&on_task));
}

TEST_HARNESS_MAIN
