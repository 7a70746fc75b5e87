// SPDX-License-Identifier: GPL-2.0-only
/* Counting and sampling on each kind of processor. */
// guests: icount+smp arch=x86_64 kernel=6.1,6.12
// arch: x86_64
#include "model.h"

#define RAW_FAST	0x71	/* the model's own: wraps a counter in 2^25 ns */
#define SMALL_CORES	10	/* the model's type number for them */

#define SELECT_USR	0x010000
#define SELECT_OS	0x020000
#define SELECT_EN	0x400000

FIXTURE(part) {};

FIXTURE_VARIANT(part) {
	const char *model;
	int counters;
	int width;
};

FIXTURE_VARIANT_ADD(part, yonah) { "part=yonah", 2, 40 };
FIXTURE_VARIANT_ADD(part, westmere) { "part=westmere", 4, 48 };
FIXTURE_VARIANT_ADD(part, broadwell) { "part=broadwell", 4, 48 };
FIXTURE_VARIANT_ADD(part, icelake) { "part=icelake", 8, 48 };
FIXTURE_VARIANT_ADD(part, meteorlake) { "part=meteorlake", 8, 48 };
FIXTURE_VARIANT_ADD(part, k10) { "part=k10", 4, 48 };
FIXTURE_VARIANT_ADD(part, zen2) { "part=zen2", 6, 48 };
FIXTURE_VARIANT_ADD(part, zen4) { "part=zen4", 6, 48 };

FIXTURE_SETUP(part)
{
	boot_model(variant->model);
}

FIXTURE_TEARDOWN_PARENT(part)
{
	remove_all();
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

	/* Right round the register; it stands still during its many NMIs. */
	fd = start_counting(PERF_TYPE_RAW, RAW_FAST, -1, 0);
	sleep_ns(5 << 23);
	EXPECT_WITHIN(final_rate(fd) / (1ULL << (variant->width - 25)), 0.8, 1.01);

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

FIXTURE(model) {
	struct sampler sampler;
};

FIXTURE_SETUP(model)
{
}

FIXTURE_TEARDOWN_PARENT(model)
{
	set_cpu_online(1, true);
	remove_all();
}

/* The first of CPU 0's event selects that is enabled. */
static __u64 enabled_select(void)
{
	char text[sizeof(registers_at_load)];

	must(read_text(REGISTERS, text, sizeof(text)));
	for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
		if (strchr(word, ':') && strtoull(word, NULL, 16) & SELECT_EN)
			return strtoull(word, NULL, 16);
	return 0;
}

TEST_F(model, encodes_intel_events)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_RAW, 0x5300c4);
	int fd;

	boot_model("part=westmere");
	attr.exclude_kernel = 1;
	fd = event_open(&attr, -1, 0);
	event_enable(fd);
	EXPECT_EQ(0x5100c4, enabled_select());
	close(fd);

	/* Only one counter can count this one. */
	EXPECT_NEAR(rate_of(PERF_TYPE_RAW, 0x0148), 1 / 16.0, 2);
	EXPECT_EQ(EINVAL, refusal(PERF_TYPE_RAW, 0x20003c, -1));
	EXPECT_EQ(EINVAL, refusal(PERF_TYPE_RAW, 0x10000003c, -1));
	EXPECT_EQ(EOPNOTSUPP, refusal(PERF_TYPE_RAW, 0x0300, -1));
	EXPECT_EQ(ENOENT, refusal(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, -1));
	EXPECT_EQ(ENOENT, refusal(PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, -1));
	EXPECT_EQ(ENOENT, refusal(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D, -1));

	attr = sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	attr.precise_ip = 1;
	EXPECT_EQ(EOPNOTSUPP, open_errno(&attr, 0, -1, NULL));
}

TEST_F(model, encodes_amd_events)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);

	boot_model("part=zen4");
	EXPECT_NEAR(rate_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES), 1 / 4.0, 2);
	EXPECT_NEAR(rate_of(PERF_TYPE_RAW, 0x100000120), 1 / 4.0, 2);
	EXPECT_EQ(EOPNOTSUPP, refusal(PERF_TYPE_RAW, 0xff03, -1));
	EXPECT_EQ(EINVAL, refusal(PERF_TYPE_RAW, 1ULL << 40 | 0x76, -1));

	attr.exclude_user = 1;
	event_enable(event_open(&attr, -1, 0));
	EXPECT_EQ(SELECT_OS, enabled_select() & (SELECT_OS | SELECT_USR));
}

TEST_F(model, tells_big_cores_from_small)
{
	const __u64 on_small = (__u64)SMALL_CORES << PERF_PMU_TYPE_SHIFT;
	struct reading big, small;
	int big_fd, small_fd;

	boot_model("part=meteorlake");
	EXPECT_EQ(6, largest_group(1));
	EXPECT_EQ(ENOENT, refusal(PERF_TYPE_RAW, 0xc0, 1));
	EXPECT_EQ(ENOENT, refusal(SMALL_CORES, 0xc0, 0));

	big_fd = start_counting(PERF_TYPE_RAW, 0x3c, 0, -1);
	small_fd = start_counting(PERF_TYPE_HARDWARE, on_small | PERF_COUNT_HW_CPU_CYCLES, 0, -1);
	spin(RUN);
	pin_to_cpu(0);
	spin(2 * RUN);
	pin_to_cpu(1);
	big = event_read(big_fd);
	small = event_read(small_fd);
	EXPECT_NEAR(big.value, 2 * small.value, 10);
	EXPECT_NEAR(big.value + small.value, big.enabled, 5);

	start_sampling(&self->sampler, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	spin(RUN);
	EXPECT_TRUE(sampled(&self->sampler, 0.95));
}

TEST_F(model, multiplexes_more_events_than_counters)
{
	int fds[4];

	boot_model("part=yonah");
	for (int i = 0; i < 4; i++)
		fds[i] = start_counting(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, -1, 1);
	spin(60 * MSEC);
	for (int i = 0; i < 4; i++) {
		struct reading reading = event_read(fds[i]);

		EXPECT_NEAR(reading.running, reading.enabled / 2, 20);
		EXPECT_NEAR(reading.value, reading.running / 2, 2);
	}
}

/* A CPU that does little but read its counter is owned for much of the time. */
TEST_F(model, defers_an_overflow_that_finds_the_cpu_busy)
{
	boot_model("part=icelake");
	start_sampling(&self->sampler, PERF_COUNT_HW_CPU_CYCLES, PERIOD);
	for (__u64 end = now_ns() + RUN; now_ns() < end;)
		event_count(self->sampler.fd);
	EXPECT_NEAR(samples_per_period(&self->sampler, PERIOD, spin, RUN), 1, 10);
	EXPECT_GT(event_stats(self->sampler.fd).outcomes[PMUTAP_SKIPPED_BUSY], 5);
	EXPECT_TRUE(sampled(&self->sampler, 0.4));
}

TEST_F(model, sees_interrupts_off_code)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
						    PERIOD);
	struct irqs_off_tally tally;

	ASSERT_EQ(0, shell("modprobe irqs_off"));
	boot_model("part=zen4");
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	sampler_open(&self->sampler, &attr, 0, -1);
	event_enable(self->sampler.fd);
	run_irqs_off(400 * PERIOD / MSEC);
	tally = tally_irqs_off(&self->sampler);
	/* Three standard errors of 400 samples, of which the model's timer takes some. */
	EXPECT_WITHIN(100 * tally.off / (tally.off + tally.on), 22, 38);
	EXPECT_WITHIN(tally.unwound, 98, 100);
}

TEST_F(model, follows_hotplug)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
						    PERIOD);

	ASSERT_EQ(0, set_cpu_online(1, false));
	boot_model("part=zen4");
	sampler_open_with(&self->sampler, &attr, -1, 1,
			  &(struct pmutap_options) { .flags = PMUTAP_F_HOTPLUG }, RING_PAGES);
	event_enable(self->sampler.fd);
	for (int turn = 0; turn < 2; turn++) {
		ASSERT_EQ(0, set_cpu_online(1, true));
		EXPECT_NEAR(samples_per_period(&self->sampler, PERIOD, sleep_ns, RUN), 1, 10);
		ASSERT_EQ(0, set_cpu_online(1, false));
	}
	sampler_close(&self->sampler);
	EXPECT_TRUE(registers_are_as_found());
}

TEST_HARNESS_MAIN
