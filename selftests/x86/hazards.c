// SPDX-License-Identifier: GPL-2.0-only
/* The counter driver among late NMIs, hypervisors, firmware and the watchdog. */
// guests: icount+smp arch=x86_64 kernel=6.1,6.12
// arch: x86_64
#include "model.h"

#define BARKS	"/sys/module/model_watchdog/parameters/barks"

static int cycles_refusal(void)
{
	return refusal(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, -1);
}

FIXTURE(late) {};

FIXTURE_VARIANT(late) {
	const char *model;
};

FIXTURE_VARIANT_ADD(late, westmere) { "part=westmere nmi_delay=30000" };
FIXTURE_VARIANT_ADD(late, icelake) { "part=icelake nmi_delay=30000" };
FIXTURE_VARIANT_ADD(late, zen2) { "part=zen2 nmi_delay=30000" };
FIXTURE_VARIANT_ADD(late, zen4_back_to_back) { "part=zen4" };

FIXTURE_SETUP(late)
{
	boot_model(variant->model);
}

FIXTURE_TEARDOWN_PARENT(late)
{
	remove_all();
}

/* One NMI serves counters whose own are still to come, and others come after a switch. */
TEST_F(late, nmis_are_all_claimed)
{
	struct sampler samplers[3];

	for (int i = 0; i < 3; i++)
		start_sampling(&samplers[i], PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	switch_often(RUN);
	/* Sampling goes on, so nothing has left LVTPC masked. */
	EXPECT_NEAR(samples_per_period(&samplers[0], PERIOD, spin, RUN), 1, 10);
	for (int i = 0; i < 3; i++)
		EXPECT_TRUE(sampled(&samplers[i], 0.5));
}

FIXTURE(absent) {};

FIXTURE_VARIANT(absent) {
	const char *model;
	int err;
	const char *reason;
};

FIXTURE_VARIANT_ADD(absent, hidden) { "part=hidden", ENOENT, "no performance counters" };
FIXTURE_VARIANT_ADD(absent, version_6) { "part=lunarlake", ENOENT, "version 6" };
FIXTURE_VARIANT_ADD(absent, faulting) { "part=icelake pretend=1", ENOENT, "no working" };
FIXTURE_VARIANT_ADD(absent, reads_zero) { "part=k10 pretend=2", ENOENT, "no working" };
FIXTURE_VARIANT_ADD(absent, frozen) { "part=zen4 pretend=3", ENOENT, "do not count" };
FIXTURE_VARIANT_ADD(absent, silent) { "part=icelake pretend=4", ENOENT, "never interrupt" };
FIXTURE_VARIANT_ADD(absent, firmware) { "part=k10 firmware=15", EBUSY, "firmware" };

FIXTURE_SETUP(absent)
{
	boot_model(variant->model);
}

FIXTURE_TEARDOWN_PARENT(absent)
{
	remove_all();
}

TEST_F(absent, counters_are_refused_with_the_reason)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		EXPECT_EQ(variant->err, cycles_refusal());
		EXPECT_TRUE(reason_has(variant->reason));
		EXPECT_TRUE(reason_has("nmi-clock"));
	}
	EXPECT_TRUE(registers_are_as_found());
}

FIXTURE(model) {
	struct sampler sampler;
};

FIXTURE_SETUP(model)
{
}

FIXTURE_TEARDOWN_PARENT(model)
{
	remove_all();
}

TEST_F(model, leaves_the_firmware_its_counters)
{
	boot_model("part=icelake firmware=0x81");
	EXPECT_EQ(6, largest_group(0));
	start_sampling(&self->sampler, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	spin(RUN);
	EXPECT_TRUE(sampled(&self->sampler, 0.95));
	EXPECT_TRUE(registers_are_as_found());
}

/* As perf's handler does when Intel PT wakes it. */
TEST_F(model, needs_no_status_bit_to_find_an_overflow)
{
	boot_model("part=icelake acknowledged=1");
	start_sampling(&self->sampler, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	spin(RUN);
	EXPECT_TRUE(sampled(&self->sampler, 0.95));
}

static int start_watchdog(void)
{
	char parameters[32];

	snprintf(parameters, sizeof(parameters), "period=%llu", 2 * PERIOD);
	return module_try_insert("model_watchdog", parameters);
}

static double barks_per_period(void)
{
	__u64 start = now_ns();
	long barks = -read_number(BARKS);

	spin(RUN);
	barks += read_number(BARKS);
	return 2.0 * PERIOD * barks / (now_ns() - start);
}

TEST_F(model, yields_to_the_nmi_watchdog)
{
	struct perf_event_attr clock = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
						     PERIOD);
	int fd;

	REQUIRE(file_contains("/proc/cpuinfo", "AuthenticAMD"), "a kernel that maps AMD's counters");
	boot_model("part=zen2");
	ASSERT_EQ(0, start_watchdog());
	EXPECT_EQ(EBUSY, cycles_refusal());
	EXPECT_TRUE(reason_has("NMI watchdog"));
	EXPECT_TRUE(reason_has("sysctl kernel.nmi_watchdog=0"));

	/* The other cure works beside it. */
	sampler_open_with(&self->sampler, &clock, 0, -1,
			  &(struct pmutap_options) { .clock = PMUTAP_CLOCK_NMI }, RING_PAGES);
	event_enable(self->sampler.fd);
	EXPECT_WITHIN(barks_per_period(), 0.8, 1.05);
	EXPECT_TRUE(sampled(&self->sampler, 0.9));

	module_remove("model_watchdog");
	fd = start_counting(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0, -1);
	EXPECT_EQ(EBUSY, start_watchdog());
	close(fd);
	ASSERT_EQ(0, start_watchdog());
	EXPECT_WITHIN(barks_per_period(), 0.8, 1.05);
}

/* QEMU says that it is an AMD part, takes writes to the counters, and reads back zero. */
TEST_F(model, is_not_needed_to_see_through_the_emulator)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);

	REQUIRE(event_open_on(ON_PERF, &attr, 0, -1, -1, 0) < 0, "a machine with no PMU");
	ASSERT_EQ(0, shell("modprobe pmutap"));
	EXPECT_EQ(ENOENT, cycles_refusal());
	EXPECT_TRUE(reason_has("virtual machine"));
}

TEST_HARNESS_MAIN
