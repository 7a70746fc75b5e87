// SPDX-License-Identifier: GPL-2.0-only
/* The direct driver where it takes two CPUs: hybrid parts, hotplug, and the watchdog's rival. */
// guests: pmu-intel+nowatchdog+icount+smp kernel=6.12
// arch: x86_64
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "lib/watchdog.h"
#include "parts.h"

#define PMUS		"/sys/bus/event_source/devices"
#define SMALL_CORES	77

FIXTURE(driver) {
	struct sampler sampler;
};

FIXTURE_SETUP(driver)
{
}

FIXTURE_TEARDOWN_PARENT(driver)
{
	umount(PMUS);
	set_cpu_online(1, true);
	write_text(NMI_WATCHDOG, "0");
	EXPECT_TRUE(unload());
}

/* As the kernel would have, had it booted on a hybrid part.  The module may look with init's mounts. */
static void name_small_cores(void)
{
	must(mount("none", PMUS, "tmpfs", 0, NULL));
	must(mkdir(PMUS "/cpu_atom", 0755));
	must(dprintf(must(creat(PMUS "/cpu_atom/type", 0644)), "%d\n", SMALL_CORES));
}

TEST_F(driver, tells_big_cores_from_small)
{
	const __u64 on_small = (__u64)SMALL_CORES << PERF_PMU_TYPE_SHIFT;
	struct reading big, small;
	int big_fd, small_fd;

	name_small_cores();
	LOAD_ON(EMU_METEORLAKE);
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

TEST_F(driver, follows_hotplug)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
						    PERIOD);
	struct pmutap_options options = direct;

	ASSERT_EQ(0, set_cpu_online(1, false));
	LOAD_ON(EMU_SKYLAKE);
	options.flags = PMUTAP_F_HOTPLUG;
	sampler_open_with(&self->sampler, &attr, -1, 1, &options, RING_PAGES);
	event_enable(self->sampler.fd);
	for (int turn = 0; turn < 2; turn++) {
		ASSERT_EQ(0, set_cpu_online(1, true));
		pin_to_cpu(1);
		EXPECT_NEAR(samples_per_period(&self->sampler, PERIOD, spin, RUN), 1, 10);
		pin_to_cpu(0);
		ASSERT_EQ(0, set_cpu_online(1, false));
	}
	sampler_close(&self->sampler);
	/* The kernel masks this itself, on a CPU that it takes down. */
	registers_at_load[1][EMU_LVTPC] = peek(1, EMU_LVTPC);
	EXPECT_TRUE(registers_are_as_found());
}

TEST_F(driver, is_not_needed_for_the_nmi_clock_beside_the_watchdog)
{
	struct perf_event_attr clock = cpu_clock_attr(PERIOD);

	load_as_booted();
	must(write_text(NMI_WATCHDOG, "1"));
	EXPECT_EQ(EBUSY, refusal(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, -1));
	sampler_open_with(&self->sampler, &clock, 0, -1,
			  &(struct pmutap_options) { .clock = PMUTAP_CLOCK_NMI }, RING_PAGES);
	event_enable(self->sampler.fd);
	give_way();
	spin(RUN);
	EXPECT_TRUE(sampled(&self->sampler, 0.9));
}

TEST_HARNESS_MAIN
