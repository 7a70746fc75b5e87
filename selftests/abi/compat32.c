// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12,debug
/* 32-bit programs, as targets and as clients. */
#include <asm/perf_regs.h>

#include "compat32.h"
#include "lib/harness.h"

#ifdef __x86_64__
#define REG_IP32	PERF_REG_X86_IP
#else
#define REG_IP32	PERF_REG_ARM64_X15
#endif

static void exec_client32(void *argument)
{
	must(execlp("client32", "client32", argument, NULL));
}

static bool has_the_known_chain(struct frames frames)
{
	return frames.nr > CLIENT32_DEPTH + 1 &&
	       frames_within(frames, frames.ip[1], frames.ip[1] + 1) == CLIENT32_DEPTH &&
	       frames_within(frames, 1, 1ULL << 32) == frames.nr;
}

TEST(user_chains_and_registers)
{
	struct perf_event_attr attr = best_attr(MSEC);
	struct sampler sampler;
	struct child child;
	int whole = 0;

	REQUIRE_EXACT_TIME();
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = 1ULL << REG_IP32;
	attr.exclude_kernel = 1;
	attr.enable_on_exec = 1;
	child_fork(&child, exec_client32, NULL);
	sampler_open(&sampler, &attr, child.pid, -1);
	child_run(&child);

	for_each_sample(&sampler, sample) {
		ASSERT_EQ(PERF_SAMPLE_REGS_ABI_32, sample.regs_user.abi);
		EXPECT_EQ(sample.ip, sample.regs_user.values[0]);
		whole += has_the_known_chain(sample_frames(&sample, PERF_CONTEXT_USER));
	}
	EXPECT_NEAR(whole, 100.0 * CLIENT32_TURNS / MSEC, 10);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST(a_client)
{
	REQUIRE_MODULE();
	EXPECT_EQ(0, shell("client32 count"));
}

TEST_HARNESS_MAIN
