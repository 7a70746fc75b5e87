// SPDX-License-Identifier: GPL-2.0-only
/* Counting and sampling on each kind of processor. */
// guests: pmu-intel+nowatchdog+icount kernel=6.1,6.12
// arch: x86_64
#include "parts.h"

#define SELECT_USR	0x010000
#define SELECT_OS	0x020000
#define SELECT_EN	0x400000

FIXTURE(part) {};

FIXTURE_VARIANT(part) {
	struct machine machine;
	int counters;
	int shift;	/* of a fast event that overflows several times in 40 ms */
};

FIXTURE_VARIANT_ADD(part, yonah) { { EMU_YONAH }, 2, 12 };
FIXTURE_VARIANT_ADD(part, westmere) { { EMU_WESTMERE }, 4, 12 };
FIXTURE_VARIANT_ADD(part, broadwell) { { EMU_BROADWELL }, 4, 23 };
FIXTURE_VARIANT_ADD(part, icelake) { { EMU_ICELAKE }, 8, 23 };
FIXTURE_VARIANT_ADD(part, meteorlake) { { EMU_METEORLAKE }, 8, 23 };
FIXTURE_VARIANT_ADD(part, k10) { { EMU_K10 }, 4, 23 };
FIXTURE_VARIANT_ADD(part, zen2) { { EMU_ZEN2 }, 6, 23 };
FIXTURE_VARIANT_ADD(part, zen4) { { EMU_ZEN4 }, 6, 23 };

FIXTURE_SETUP(part)
{
	load_on(variant->machine);
}

FIXTURE_TEARDOWN_PARENT(part)
{
	EXPECT_TRUE(unload());
}

TEST_F(part, counts_samples_and_restores)
{
	struct sampler cycles, instructions;
	__u64 spinning = 0;
	int fd;

	EXPECT_NEAR(rate_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES), 1, 2);
	EXPECT_NEAR(rate_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS), 1 / 8.0, 2);
	EXPECT_NEAR(rate_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES), 1 / 256.0, 2);
	EXPECT_NEAR(rate_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS), 1 / 2.0, 2);
	EXPECT_EQ(variant->counters, largest_group(0));

	/* Further than one load of the register reaches. */
	fd = start_counting(PERF_TYPE_RAW, EMU_FAST_EVENT(variant->shift), -1, 0);
	spin(5 << 23);
	EXPECT_NEAR(final_rate(fd), 1 << variant->shift, 1);

	start_sampling(&cycles, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	start_sampling(&instructions, PERF_COUNT_HW_INSTRUCTIONS, PERIOD * 2 / 5 + 7);
	spin(RUN);
	event_disable(cycles.fd);
	for_each_sample(&cycles, sample)
		spinning += IN_CODE(spin, sample.ip);
	EXPECT_WITHIN(spinning, cycles.samples / 2, cycles.samples);
	EXPECT_TRUE(sampled(&instructions, 0.95));
	EXPECT_TRUE(sampled(&cycles, 0.95));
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
	EXPECT_TRUE(unload());
}

/* The first of CPU 0's event selects that is enabled. */
static __u64 enabled_select(void)
{
	for (int i = 0; i < EMU_MAX_GENERAL; i++)
		if (peek(0, EMU_SELECT + i) & SELECT_EN)
			return peek(0, EMU_SELECT + i);
	return 0;
}

TEST_F(driver, encodes_intel_events)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_RAW, 0x5300c4);
	int fd;

	LOAD_ON(EMU_WESTMERE);
	attr.exclude_kernel = 1;
	fd = event_open_with(&attr, -1, 0, &direct);
	event_enable(fd);
	EXPECT_EQ(0x5100c4, enabled_select());
	close(fd);

	EXPECT_EQ(EINVAL, refusal(PERF_TYPE_RAW, 0x20003c, -1));
	EXPECT_EQ(EINVAL, refusal(PERF_TYPE_RAW, 0x10000003c, -1));
	EXPECT_EQ(EOPNOTSUPP, refusal(PERF_TYPE_RAW, 0x0300, -1));
	EXPECT_EQ(ENOENT, refusal(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, -1));
	EXPECT_EQ(ENOENT, refusal(PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, -1));
	EXPECT_EQ(ENOENT, refusal(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D, -1));

	attr = sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	attr.precise_ip = 1;
	EXPECT_EQ(EOPNOTSUPP, open_errno(&attr, 0, -1, &direct));
}

/* Each of these needs one certain counter on some model, or a second register. */
TEST_F(driver, leaves_events_with_constraints_to_the_kernel)
{
	static const __u64 codes[] = { 0x04a4, 0x08a4, 0x02cd, 0xce, 0x0148, 0x01c0, 0x01b7, 0x81d0 };
	struct perf_event_attr loads = counting_attr(PERF_TYPE_RAW, 0x81d0);
	int fd;

	load_as_booted();
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		EXPECT_EQ(EOPNOTSUPP, refusal(PERF_TYPE_RAW, codes[i], -1));
		EXPECT_TRUE(reason_has("--counters shared"));
	}

	fd = event_open(&loads, 0, -1);
	event_spin(fd, RUN);
	EXPECT_TRUE(event_stats(fd).flags & PMUTAP_STATS_SHARED);
	EXPECT_NEAR(final_rate(fd), 1 / 5.0, 2);
}

TEST_F(driver, encodes_amd_events)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);

	LOAD_ON(EMU_ZEN4);
	EXPECT_NEAR(rate_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES), 1 / 4.0, 2);
	EXPECT_NEAR(rate_of(PERF_TYPE_RAW, 0x100000120), 1 / 4.0, 2);
	EXPECT_EQ(EOPNOTSUPP, refusal(PERF_TYPE_RAW, 0xff03, -1));
	EXPECT_EQ(EINVAL, refusal(PERF_TYPE_RAW, 1ULL << 40 | 0x76, -1));

	attr.exclude_user = 1;
	event_enable(event_open_with(&attr, -1, 0, &direct));
	EXPECT_EQ(SELECT_OS, enabled_select() & (SELECT_OS | SELECT_USR));
}

TEST_F(driver, multiplexes_more_events_than_counters)
{
	int fds[4];

	LOAD_ON(EMU_YONAH);
	for (int i = 0; i < 4; i++)
		fds[i] = start_counting(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, -1, 0);
	spin(60 * MSEC);
	for (int i = 0; i < 4; i++) {
		struct reading reading = event_read(fds[i]);

		EXPECT_NEAR(reading.running, reading.enabled / 2, 20);
		EXPECT_NEAR(reading.value, reading.running / 2, 2);
	}
}

/* A CPU that does little but read its counter is owned for about a tenth of the time. */
TEST_F(driver, defers_an_overflow_that_finds_the_cpu_busy)
{
	LOAD_ON(EMU_ICELAKE);
	start_sampling(&self->sampler, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	/* A loop of one length would keep step with the period, and be hit in the same few places. */
	for (__u64 end = now_ns() + 8 * RUN, seed = 1; now_ns() < end;)
		for (int reads = 1 + random_next(&seed) % 32; reads; reads--)
			event_count(self->sampler.fd);
	EXPECT_NEAR(samples_per_period(&self->sampler, PERIOD, spin, RUN), 1, 10);
	EXPECT_GT(event_stats(self->sampler.fd).outcomes[PMUTAP_SKIPPED_BUSY], 5);
	EXPECT_TRUE(sampled(&self->sampler, 0.4));
}

TEST_F(driver, sees_interrupts_off_code)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
						    PERIOD);
	struct irqs_off_tally tally;

	ASSERT_EQ(0, shell("modprobe irqs_off"));
	LOAD_ON(EMU_ZEN4);
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	sampler_open_with(&self->sampler, &attr, 0, -1, &direct, RING_PAGES);
	event_enable(self->sampler.fd);
	run_irqs_off(400 * PERIOD / MSEC);
	tally = tally_irqs_off(&self->sampler);
	/* Three standard errors of 400 samples. */
	EXPECT_WITHIN(100 * tally.off / (tally.off + tally.on), 22, 38);
	EXPECT_WITHIN(tally.unwound, 98, 100);
}

TEST_HARNESS_MAIN
