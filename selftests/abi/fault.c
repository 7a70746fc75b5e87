// SPDX-License-Identifier: GPL-2.0-only
// guests: pseudo-nmi+icount arch=arm64
/*
 * Fail each allocation and each user copy of an operation in turn.  The error
 * must be clean; kmemleak and the final unload show that nothing was left.
 */
#include "fault.h"

#define DEBUGFS		"/sys/kernel/debug/"
#define FAIL_NTH	"/proc/thread-self/fail-nth"

FIXTURE(fault) {
	struct perf_event_attr attr;
	struct pmutap_options options;
	struct pmutap_open args;
	int fd;
	pid_t pid;
};

FIXTURE_SETUP(fault)
{
	REQUIRE_MODULE();
	REQUIRE(!access(DEBUGFS "failslab", F_OK), "a kernel with fault injection");
	must(write_text(DEBUGFS "failslab/ignore-gfp-wait", "N"));
	must(write_text(DEBUGFS "failslab/verbose", "0"));
	must(write_text(DEBUGFS "fail_page_alloc/ignore-gfp-wait", "N"));
	must(write_text(DEBUGFS "fail_page_alloc/ignore-gfp-highmem", "N"));
	must(write_text(DEBUGFS "fail_page_alloc/min-order", "0"));
	must(write_text(DEBUGFS "fail_page_alloc/verbose", "0"));
	must(write_text(DEBUGFS "fail_usercopy/verbose", "0"));
	fail_nth_fd = must(open(FAIL_NTH, O_RDWR));
	/* A slab that has to grow adds steps to one attempt, which would hide another step. */
	tries_per_step = 3;

	pin_to_cpu(0);
	self->attr = best_attr(10 * MSEC);
	self->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	self->options.size = sizeof(self->options);
	self->args = (struct pmutap_open) {
		.size = sizeof(self->args),
		.group_fd = -1,
		.attr = (uintptr_t)&self->attr,
		.options = (uintptr_t)&self->options,
	};
}

FIXTURE_TEARDOWN(fault)
{
	EXPECT_TRUE(events_alive_fall_to(0));
	EXPECT_TRUE(still_samples());
}

static int attempt_open(void *data)
{
	FIXTURE_DATA(fault) * const self = data;

	opened_fd = ioctl(session_fd(), PMUTAP_IOC_OPEN, &self->args);
	return errno_of(opened_fd);
}

static int attempt_session(void *unused)
{
	opened_fd = open(PMUTAP_DEVICE, O_RDWR);
	return errno_of(opened_fd);
}

TEST_F(fault, opening_a_session)
{
	EXPECT_GE(fail_each_step(&(struct operation) { attempt_session, undo_open }), 2);
}

TEST_F(fault, opening_on_a_task_and_on_a_cpu)
{
	self->attr.mmap = 1;
	self->attr.comm = 1;
	self->attr.disabled = 0;
	EXPECT_GE(fail_each_step_of_open(attempt_open, self), 5);
	self->args.pid = -1;
	EXPECT_GE(fail_each_step_of_open(attempt_open, self), 5);
}

TEST_F(fault, opening_a_group_member)
{
	self->args.group_fd = event_open(&self->attr, 0, 0);
	EXPECT_GE(fail_each_step_of_open(attempt_open, self), 5);
	close(self->args.group_fd);
}

TEST_F(fault, opening_on_a_whole_process)
{
	struct thread threads[2];

	thread_start(&threads[0], body_sleep_forever, NULL);
	thread_start(&threads[1], body_sleep_forever, NULL);
	self->options.flags = PMUTAP_F_PROCESS | PMUTAP_F_FINISH_STACKS;
	EXPECT_GE(fail_each_step_of_open(attempt_open, self), 7);
}

TEST_F(fault, opening_the_wall_clock)
{
	self->attr.type = PERF_TYPE_SOFTWARE;
	self->attr.disabled = 0;
	self->options.clock = PMUTAP_CLOCK_WALL;
	EXPECT_GE(fail_each_step_of_open(attempt_open, self), 5);
}

TEST_F(fault, mapping_a_ring)
{
	struct mapping mapping = { .fd = event_open(&self->attr, 0, -1) };

	event_enable(mapping.fd);
	EXPECT_GE(fail_each_step(&(struct operation) { attempt_map, undo_map, &mapping }), 3);
	close(mapping.fd);
}

static int attempt_fork(void *data)
{
	FIXTURE_DATA(fault) * const self = data;

	self->pid = vfork();
	if (!self->pid)
		_exit(0);
	return errno_of(self->pid);
}

static void undo_fork(void *data)
{
	FIXTURE_DATA(fault) * const self = data;

	must(waitpid(self->pid, NULL, 0));
}

TEST_F(fault, a_child_that_cannot_inherit_is_counted)
{
	self->attr.inherit = 1;
	self->fd = event_open(&self->attr, 0, -1);
	event_enable(self->fd);
	/* Only the module's are atomic.  The others include kmemleak's own, which it complains of. */
	must(write_text(DEBUGFS "failslab/ignore-gfp-wait", "Y"));
	must(write_text(DEBUGFS "fail_page_alloc/ignore-gfp-wait", "Y"));
	/* Forks differ in what they allocate before ours, so one round can step over it. */
	for (int round = 0; round < 20 && !event_stats(self->fd).inherit_failures; round++)
		fail_each_step(&(struct operation) { attempt_fork, undo_fork, self });
	EXPECT_GE(event_stats(self->fd).inherit_failures, 1);
	close(self->fd);
}

TEST_HARNESS_MAIN
