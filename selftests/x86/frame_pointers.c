// SPDX-License-Identifier: GPL-2.0-only
// guests: smp arch=x86_64 kernel=debug
// arch: x86_64
/*
 * The debug kernel unwinds by frame pointer, where Debian's use ORC.  It does not
 * boot with two CPUs under --icount, so this checks chains and not shares.
 */
#include "nmi_clock.h"

#define SAMPLES	200

TEST(chains_from_an_nmi_with_interrupts_off)
{
	struct perf_event_attr attr = clock_attr(5 * MSEC);
	struct irqs_off_tally tally;
	struct sampler sampler;

	REQUIRE_CPUS(2);
	ASSERT_EQ(0, shell("modprobe irqs_off"));
	prepare_for_nmis();
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	start_with(&sampler, attr, 0, -1, (struct pmutap_options) {});
	while (event_stats(sampler.fd).outcomes[PMUTAP_DELIVERED] < SAMPLES)
		run_irqs_off(200);

	tally = tally_irqs_off(&sampler);
	TH_LOG("%.1f%% with interrupts off, %.1f%% of them unwound", tally.off, tally.unwound);
	EXPECT_GT(tally.off, 0);
	EXPECT_GE(tally.unwound, 90);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_HARNESS_MAIN
