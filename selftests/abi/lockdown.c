// SPDX-License-Identifier: GPL-2.0-only
// guests: icount last kernel=6.1,6.12,debug
/* Lockdown binds root too.  It cannot be undone, so this is a guest's last test. */
#include "lib/harness.h"

#define LOCKDOWN	"/sys/kernel/security/lockdown"

TEST(kernel_registers_are_confidential)
{
	struct perf_event_attr plain = cpu_clock_attr(MSEC), registers = plain;

	REQUIRE(file_contains(LOCKDOWN, "[none]"), "a kernel that can be locked down");
	registers.sample_type |= PERF_SAMPLE_REGS_INTR;
	registers.sample_regs_intr = 1;
	EXPECT_EQ(0, open_errno(&registers, 0, -1, NULL));

	must(write_text(LOCKDOWN, "integrity"));
	EXPECT_EQ(0, open_errno(&registers, 0, -1, NULL));

	must(write_text(LOCKDOWN, "confidentiality"));
	EXPECT_EQ(-EPERM, event_open_on(ON_PERF, &registers, 0, -1, -1, 0));
	EXPECT_EQ(EPERM, open_errno(&registers, 0, -1, NULL));
	EXPECT_EQ(0, open_errno(&plain, 0, -1, NULL));
}

TEST_HARNESS_MAIN
