// SPDX-License-Identifier: GPL-2.0-only
/* The counter driver among late NMIs, hypervisors, firmware and the watchdog. */
// guests: pmu-intel+nowatchdog+icount kernel=6.1,6.12
// arch: x86_64
#include "lib/watchdog.h"
#include "parts.h"

#define FIXED_CYCLES_NMI	0x80	/* in the fixed counters' control */

static int cycles_refusal(void)
{
	return refusal(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, -1);
}

FIXTURE(late) {};

FIXTURE_VARIANT(late) {
	struct machine machine;
};

FIXTURE_VARIANT_ADD(late, westmere) { { EMU_WESTMERE, .nmi_delay = 30000 } };
FIXTURE_VARIANT_ADD(late, icelake) { { EMU_ICELAKE, .nmi_delay = 30000 } };
FIXTURE_VARIANT_ADD(late, zen2) { { EMU_ZEN2, .nmi_delay = 30000 } };
FIXTURE_VARIANT_ADD(late, zen4_back_to_back) { { EMU_ZEN4 } };

FIXTURE_SETUP(late)
{
	load_on(variant->machine);
}

FIXTURE_TEARDOWN_PARENT(late)
{
	EXPECT_TRUE(unload());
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
	struct machine machine;
	int err;
	const char *reason;
};

FIXTURE_VARIANT_ADD(absent, hidden) { { EMU_HIDDEN }, ENOENT, "no performance counters" };
FIXTURE_VARIANT_ADD(absent, version_6) { { EMU_LUNARLAKE }, ENOENT, "version 6" };
FIXTURE_VARIANT_ADD(absent, faulting) { { EMU_ICELAKE, EMU_FAULTING }, ENOENT, "no working" };
FIXTURE_VARIANT_ADD(absent, reads_zero) { { EMU_K10, EMU_READS_ZERO }, ENOENT, "no working" };
FIXTURE_VARIANT_ADD(absent, frozen) { { EMU_ZEN4, EMU_FROZEN }, ENOENT, "do not count" };
FIXTURE_VARIANT_ADD(absent, silent) { { EMU_ICELAKE, EMU_SILENT }, ENOENT, "never interrupt" };
FIXTURE_VARIANT_ADD(absent, firmware) { { EMU_K10, .firmware = 15 }, EBUSY, "firmware" };

FIXTURE_SETUP(absent)
{
	load_on(variant->machine);
}

FIXTURE_TEARDOWN_PARENT(absent)
{
	EXPECT_TRUE(unload());
}

TEST_F(absent, counters_are_refused_with_the_reason)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		EXPECT_EQ(variant->err, cycles_refusal());
		EXPECT_TRUE(reason_has(variant->reason));
		EXPECT_TRUE(reason_has(variant->machine.part == EMU_LUNARLAKE ? "--counters shared" :
				       "nmi-clock"));
	}
	EXPECT_TRUE(registers_are_as_found());
}

FIXTURE(driver) {
	struct sampler sampler;
};

FIXTURE_SETUP(driver)
{
}

FIXTURE_TEARDOWN_PARENT(driver)
{
	write_text(NMI_WATCHDOG, "0");
	EXPECT_TRUE(unload());
}

TEST_F(driver, leaves_the_firmware_its_counters)
{
	LOAD_ON(EMU_ICELAKE, .firmware = 0x81);
	EXPECT_EQ(6, largest_group(0));
	start_sampling(&self->sampler, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	spin(RUN);
	EXPECT_TRUE(sampled(&self->sampler, 0.95));
	EXPECT_TRUE(registers_are_as_found());
}

/* As perf's handler does when Intel PT wakes it. */
TEST_F(driver, needs_no_status_bit_to_find_an_overflow)
{
	LOAD_ON(EMU_ICELAKE, .acknowledged = 1);
	start_sampling(&self->sampler, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	spin(RUN);
	EXPECT_TRUE(sampled(&self->sampler, 0.95));
}

/* Linux allows AMD's NMIs 100 ms.  One that nobody claimed would end the guest. */
TEST_F(driver, claims_a_very_late_nmi_on_amd)
{
	__u64 before;

	LOAD_ON(EMU_ZEN2);
	start_sampling(&self->sampler, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	emulator(EMU_SET_NMI_DELAY, 95 * MSEC);
	spin(2 * PERIOD);
	sampler_close(&self->sampler);
	before = interrupts_taken("NMI", 0);
	sleep_ns(100 * MSEC);
	EXPECT_EQ(before + 1, interrupts_taken("NMI", 0));
}

TEST_F(driver, tries_again_counters_that_failed)
{
	__u64 accesses;

	LOAD_ON(EMU_ICELAKE, EMU_FROZEN);
	EXPECT_EQ(ENOENT, cycles_refusal());
	emulator(EMU_SET_PRETENCE, EMU_HONEST);

	/* But not at once, or a loop of opens would keep a CPU in trials. */
	accesses = emulator(EMU_GET_ACCESSES, 0);
	EXPECT_EQ(ENOENT, cycles_refusal());
	EXPECT_EQ(accesses, emulator(EMU_GET_ACCESSES, 0));

	sleep_ns(1100 * MSEC);
	start_sampling(&self->sampler, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	spin(RUN);
	EXPECT_TRUE(sampled(&self->sampler, 0.95));
}

/* Linux's driver makes 8 on Intel and 6 on Zen 4. */
TEST_F(driver, a_lone_counter_takes_few_register_accesses)
{
	static const struct {
		enum emu_part part;
		double accesses;
	} parts[] = { { EMU_SKYLAKE, 7 }, { EMU_WESTMERE, 6 }, { EMU_ZEN4, 4 }, { EMU_ZEN2, 3 } };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct perf_event_attr attr = sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
		__u64 accesses;

		LOAD_ON(parts[i].part);
		sampler_open_with(&self->sampler, &attr, -1, 0, &direct, 16);
		event_enable(self->sampler.fd);
		accesses = emulator(EMU_GET_ACCESSES, 0);
		spin(RUN);
		accesses = emulator(EMU_GET_ACCESSES, 0) - accesses;
		EXPECT_TRUE(sampler_balances(&self->sampler));
		EXPECT_NEAR((double)accesses / self->sampler.samples, parts[i].accesses, 5);
		sampler_close(&self->sampler);
		session_end();
	}
}

static bool watchdog_has_a_counter(void)
{
	return peek(0, EMU_FIXED_CONTROL) & FIXED_CYCLES_NMI;
}

TEST_F(driver, yields_to_the_nmi_watchdog)
{
	load_as_booted();
	must(write_text(NMI_WATCHDOG, "1"));
	EXPECT_EQ(EBUSY, cycles_refusal());
	EXPECT_TRUE(reason_has("NMI watchdog"));
	EXPECT_TRUE(reason_has("--counters shared"));
	EXPECT_TRUE(reason_has("sysctl kernel.nmi_watchdog=0"));
	EXPECT_TRUE(watchdog_has_a_counter());

	must(write_text(NMI_WATCHDOG, "0"));
	EXPECT_NEAR(rate_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES), 1, 2);
	sleep_ns(100 * MSEC);
	EXPECT_FALSE(watchdog_has_a_counter());
}

TEST_F(driver, starts_a_watchdog_that_it_kept_out)
{
	int fd;

	load_as_booted();
	fd = start_counting(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 0, -1);
	must(write_text(NMI_WATCHDOG, "1"));
	EXPECT_FALSE(watchdog_has_a_counter());
	spin(RUN);
	EXPECT_NEAR(final_rate(fd), 1, 2);

	sleep_ns(100 * MSEC);
	EXPECT_TRUE(watchdog_has_a_counter());
	EXPECT_EQ(EBUSY, cycles_refusal());
}

TEST_HARNESS_MAIN
