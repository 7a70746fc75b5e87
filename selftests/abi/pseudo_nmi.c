// SPDX-License-Identifier: GPL-2.0-only
// guests: pseudo-nmi+icount
// arch: arm64
/* As a pseudo-NMI, the PMU's interrupt can land in the module's own handlers. */
#include "lib/harness.h"
#include "lib/watchdog.h"

/* They share no factor, so that each interrupt meets every part of the other. */
#define CYCLES_PERIOD	610007
#define TIMER_PERIOD	(500 * USEC)

TEST(interrupts_another_writer_of_the_same_ring)
{
	struct address_range handler = kernel_function("hrtimer_interrupt");
	struct perf_event_attr cycles = best_attr(CYCLES_PERIOD);
	struct perf_event_attr timer = cpu_clock_attr(TIMER_PERIOD);
	struct pmutap_options options = { .budget = PMUTAP_BUDGET_MAX };
	__u64 of_timer = 0, in_handler = 0;
	struct sampler sampler;
	bool watchdog;
	int timer_fd;

	REQUIRE(file_contains("/proc/cmdline", "gicv3_pseudo_nmi=1"), "pseudo-NMIs");
	pin_to_cpu(0);
	watchdog = watchdog_stop();
	cycles.sample_type |= PERF_SAMPLE_CALLCHAIN;
	timer.sample_type = cycles.sample_type;
	sampler_open_with(&sampler, &cycles, -1, 0, &options, 4 * RING_PAGES);
	timer_fd = event_open_with(&timer, -1, 0, &options);
	must(ioctl(timer_fd, PERF_EVENT_IOC_SET_OUTPUT, sampler.fd));

	event_enable(timer_fd);
	event_spin(sampler.fd, 1000 * TIMER_PERIOD);
	event_disable(timer_fd);
	for_each_sample(&sampler, sample) {
		struct frames kernel = sample_frames(&sample, PERF_CONTEXT_KERNEL);

		if (sample.period == TIMER_PERIOD)
			of_timer++;
		else
			in_handler += frames_within(kernel, handler.start, handler.end);
	}
	watchdog_restore(watchdog);
	EXPECT_GE(in_handler, 5);
	EXPECT_GE(of_timer, 1000);
	EXPECT_TRUE(stats_balance(timer_fd, of_timer));
	EXPECT_TRUE(stats_balance(sampler.fd, sampler.samples - of_timer));
}

TEST_HARNESS_MAIN
