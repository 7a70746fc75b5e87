// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12,debug
/* A task that changes its cgroup while it runs.  It is real-time, so no switch reveals that. */
#include <sys/stat.h>

#include "lib/harness.h"

#define OUTSIDE	"/sys/fs/cgroup"
#define INSIDE	OUTSIDE "/observed"
#define ROUNDS	3

FIXTURE(cgroup) {
	int fd;
};

FIXTURE_SETUP(cgroup)
{
	struct perf_event_attr attr = best_attr(0);

	REQUIRE_CPUS(2);
	REQUIRE(!access(OUTSIDE "/cgroup.procs", F_OK), "a cgroup2 mount");
	must(mkdir(INSIDE, 0755));
	attr.disabled = 0;
	self->fd = must(event_open_on(ON_MODULE, &attr, must(open(INSIDE, O_RDONLY)), 1, -1,
				      PERF_FLAG_PID_CGROUP));
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	rmdir(INSIDE);
}

static void move_to(const char *cgroup, pid_t pid)
{
	char path[64], number[16];

	snprintf(path, sizeof(path), "%s/cgroup.procs", cgroup);
	snprintf(number, sizeof(number), "%d", pid);
	must(write_text(path, number));
}

static void take_cpu_1(void)
{
	pin_to_cpu(1);
	set_fifo_priority(99);
}

/* Whether the event counts while its CPU does some work, which @await waits for. */
static bool is_counting(int fd, void (*await)(void *arg), void *arg)
{
	__u64 before;

	await(arg);
	before = event_count(fd);
	await(arg);
	return event_count(fd) > before;
}

TEST_F(cgroup, a_task_moves_itself)
{
	take_cpu_1();
	for (int round = 0; round < ROUNDS; round++) {
		move_to(INSIDE, getpid());
		EXPECT_TRUE(is_counting(self->fd, body_spin, INSTRUCTIONS(MSEC)));
		move_to(OUTSIDE, getpid());
		EXPECT_FALSE(is_counting(self->fd, body_spin, INSTRUCTIONS(MSEC)));
	}
}

static void count_turns(void *turns)
{
	take_cpu_1();
	for (;;) {
		spin(MSEC);
		__atomic_fetch_add((__u64 *)turns, 1, __ATOMIC_RELAXED);
	}
}

static void await_a_whole_turn(void *turns)
{
	__u64 goal = __atomic_load_n((__u64 *)turns, __ATOMIC_RELAXED) + 2;

	while (__atomic_load_n((__u64 *)turns, __ATOMIC_RELAXED) < goal)
		sleep_ns(MSEC);
}

TEST_F(cgroup, a_task_is_moved_from_another_cpu)
{
	__u64 *turns = shared_memory(sizeof(*turns));
	struct child child;

	pin_to_cpu(0);
	child_fork(&child, count_turns, turns);
	child_release(&child);
	await_a_whole_turn(turns);
	for (int round = 0; round < ROUNDS; round++) {
		move_to(INSIDE, child.pid);
		EXPECT_TRUE(is_counting(self->fd, await_a_whole_turn, turns));
		move_to(OUTSIDE, child.pid);
		EXPECT_FALSE(is_counting(self->fd, await_a_whole_turn, turns));
	}
	child_kill(&child);
}

TEST_HARNESS_MAIN
