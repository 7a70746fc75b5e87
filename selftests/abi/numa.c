// SPDX-License-Identifier: GPL-2.0-only
// guests: smp+numa arch=x86_64 kernel=6.12 suite=debug
/* A CPU's ring lies on that CPU's node, whichever CPU maps it. */
#include <sys/syscall.h>

#include "lib/harness.h"

#define PAGES	16

TEST(a_ring_is_on_the_node_of_its_cpu)
{
	struct perf_event_attr attr = cpu_clock_attr(MSEC);

	REQUIRE_MODULE();
	ASSERT_EQ(0, access("/sys/devices/system/node/node1/cpu1", F_OK));
	for (int cpu = 0; cpu < 2; cpu++) {
		void *pages[1 + PAGES];
		int nodes[1 + PAGES];
		struct ring ring;

		pin_to_cpu(!cpu);
		ring_map(&ring, event_open(&attr, -1, cpu), PAGES);
		for (int i = 0; i <= PAGES; i++)
			pages[i] = (char *)ring.page + i * page_size();
		must(syscall(SYS_move_pages, 0, 1 + PAGES, pages, NULL, nodes, 0));
		for (int i = 0; i <= PAGES; i++)
			EXPECT_EQ(cpu, nodes[i]);
	}
}

TEST_HARNESS_MAIN
