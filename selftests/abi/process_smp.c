// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12,debug
/* PMUTAP_F_PROCESS, while the target starts threads on another CPU. */
#include "lib/harness.h"

#define MAX_THREADS	24

struct dynasty {
	struct thread threads[MAX_THREADS];
	int born;
	struct gate started, complete;
};

/* Each thread starts the next, so that there is always a newest one to miss. */
static void beget(void *data)
{
	struct dynasty *dynasty = data;

	pin_to_cpu(1);
	if (dynasty->born == 2)
		gate_open(&dynasty->started);
	if (dynasty->born < MAX_THREADS)
		thread_start(&dynasty->threads[dynasty->born++], beget, dynasty);
	else
		gate_open(&dynasty->complete);
	body_sleep_forever(NULL);
}

TEST(attaching_misses_no_new_thread)
{
	struct pmutap_options process = { .flags = PMUTAP_F_PROCESS };
	struct perf_event_attr attr = cpu_clock_attr(0);
	struct dynasty dynasty = {};

	REQUIRE_MODULE();
	REQUIRE_CPUS(2);
	pin_to_cpu(0);
	gate_init(&dynasty.started);
	gate_init(&dynasty.complete);
	for (int round = 0; round < 2; round++) {
		struct child child;
		int fd;

		ASSERT_TRUE(events_alive_fall_to(0));
		child_fork(&child, beget, &dynasty);
		child_release(&child);
		gate_wait(&dynasty.started);
		fd = event_open_with(&attr, child.pid, -1, &process);
		gate_wait(&dynasty.complete);

		/* One for each thread: none is missed and none has two. */
		EXPECT_EQ(1 + MAX_THREADS, module_info().events_alive);
		close(fd);
		child_kill(&child);
	}
}

TEST_HARNESS_MAIN
