// SPDX-License-Identifier: GPL-2.0-only
// guests: icount arch=arm64 kernel=6.1,latest
/* On a PMUv3.9, a newer driver would follow the NULL beside a counter that it has lent. */
#include "lib/harness.h"

#define VERSION	"/sys/module/pretend/parameters/pmu_version"

FIXTURE(pmuv3p9) {
};

FIXTURE_SETUP(pmuv3p9)
{
	ASSERT_EQ(0, shell("modprobe pretend"));
	must(write_text(VERSION, "9"));
}

FIXTURE_TEARDOWN_PARENT(pmuv3p9)
{
	write_text(VERSION, "0");
}

TEST_F(pmuv3p9, takes_shared_counters_where_direct_ones_are_unsafe)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	struct pmutap_options direct = { .counters = PMUTAP_COUNTERS_DIRECT };
	bool unsafe = kernel_is_at_least(6, 12);
	int fd = event_open(&attr, 0, -1);

	EXPECT_EQ(unsafe, !!(event_stats(fd).flags & PMUTAP_STATS_SHARED));
	event_spin(fd, 10 * MSEC);
	EXPECT_NEAR(event_count(fd), 10 * MSEC, 2);
	EXPECT_EQ(unsafe ? ENOENT : 0, open_errno(&attr, 0, -1, &direct));
	EXPECT_EQ(unsafe, !!strstr(last_reason(), "--counters shared"));
}

TEST_HARNESS_MAIN
