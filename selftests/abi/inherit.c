// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.1,6.12,latest,debug,rt,16k
// guests: pmu-amd+nowatchdog+icount kernel=6.1
/* Events across fork, clone and exec. */
#include <linux/io_uring.h>
#include <sys/syscall.h>

#include "lib/harness.h"

/* Large enough that starting a process is lost in it. */
#define WORK	longer_if_debug(200 * MSEC, 6)

FIXTURE(inherit) {
	struct perf_event_attr attr;
};

FIXTURE_SETUP(inherit)
{
	REQUIRE_EXACT_TIME();
	self->attr = best_attr(0);
	self->attr.inherit = 1;
	self->attr.disabled = 0;
	self->attr.exclude_kernel = 1;
}

FIXTURE_TEARDOWN(inherit)
{
}

static void spin_in_a_family(void *instructions)
{
	run_in_thread(body_spin, instructions);
	run_in_child(body_spin, instructions);
}

TEST_F(inherit, counts_children_and_their_descendants)
{
	int with = event_open(&self->attr, 0, -1), without;
	struct reading reading;

	self->attr.inherit = 0;
	without = event_open(&self->attr, 0, -1);
	spin(WORK);
	run_in_child(spin_in_a_family, INSTRUCTIONS(WORK));

	reading = event_read(with);
	EXPECT_NEAR(reading.value, 3 * WORK, 10);
	EXPECT_NEAR(reading.running, 3 * WORK, 10);
	EXPECT_NEAR(event_count(without), WORK, 10);
}

TEST_F(inherit, leaves_out_earlier_children)
{
	struct child child;
	int fd;

	child_fork(&child, body_spin, INSTRUCTIONS(WORK));
	fd = event_open(&self->attr, 0, -1);
	child_run(&child);
	EXPECT_LT(event_count(fd), WORK / 10);
}

static void spin_and_stay(void *gate)
{
	spin(WORK);
	gate_open(gate);
	body_sleep_forever(NULL);
}

TEST_F(inherit, a_living_child_is_read_and_reset)
{
	int fd = event_open(&self->attr, 0, -1);
	struct child child;
	struct gate spun;

	gate_init(&spun);
	child_fork(&child, spin_and_stay, &spun);
	child_release(&child);
	gate_wait(&spun);
	EXPECT_NEAR(event_count(fd), WORK, 10);

	event_reset(fd);
	child_kill(&child);
	EXPECT_LT(event_count(fd), WORK / 10);
}

TEST_F(inherit, disable_and_enable_reach_the_copies)
{
	int fd = event_open(&self->attr, 0, -1);
	struct child first, second;

	child_fork(&first, body_spin, INSTRUCTIONS(WORK));
	event_disable(fd);
	child_fork(&second, body_spin, INSTRUCTIONS(WORK));
	child_run(&first);
	EXPECT_LT(event_count(fd), WORK / 10);

	event_enable(fd);
	child_run(&second);
	EXPECT_NEAR(event_count(fd), WORK, 10);
}

TEST_F(inherit, close_takes_the_copies_from_living_children)
{
	struct thread threads[4];
	int fd;

	REQUIRE_MODULE();
	ASSERT_TRUE(events_alive_fall_to(0));
	fd = event_open(&self->attr, 0, -1);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		thread_start(&threads[i], body_sleep_forever, NULL);
	EXPECT_EQ(1 + ARRAY_SIZE(threads), module_info().events_alive);
	close(fd);
	EXPECT_TRUE(events_alive_fall_to(0));
}

TEST_F(inherit, copies_sample_into_the_parents_ring)
{
	struct perf_event_attr attr = best_attr(2 * MSEC);
	struct sampler sampler;
	struct child child;
	int of_child = 0;
	__u64 id;

	attr.inherit = 1;
	attr.sample_type |= PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID;
	pin_to_cpu(0);
	sampler_open(&sampler, &attr, 0, 0);
	id = event_id(sampler.fd);
	event_enable(sampler.fd);
	child_fork(&child, body_spin, INSTRUCTIONS(WORK));
	child_run(&child);
	event_disable(sampler.fd);

	for_each_sample(&sampler, sample) {
		EXPECT_EQ(id, sample.id);
		of_child += (pid_t)sample.pid == child.pid && IN_CODE(spin, sample.ip);
	}
	EXPECT_NEAR(of_child, WORK / attr.sample_period, 5);
	EXPECT_TRUE(sampler_balances(&sampler));
}

/* The kernel starts these threads without going through fork(). */
TEST_F(inherit, reaches_io_uring_threads)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL };

	REQUIRE_MODULE();
	ASSERT_TRUE(events_alive_fall_to(0));
	event_open(&self->attr, 0, -1);
	must(syscall(SYS_io_uring_setup, 1, &params));
	EXPECT_EQ(2, module_info().events_alive);
}

static void spin_then_exec(void *instructions)
{
	spin(WORK);
	body_exec_spin(instructions);
}

TEST_F(inherit, enable_on_exec_waits_for_the_exec)
{
	struct child child;
	int on_exec, always;

	child_fork(&child, spin_then_exec, INSTRUCTIONS(2 * WORK));
	always = event_open(&self->attr, child.pid, -1);
	self->attr.disabled = 1;
	self->attr.enable_on_exec = 1;
	on_exec = event_open(&self->attr, child.pid, -1);
	child_run(&child);

	EXPECT_NEAR(event_count(on_exec), 2 * WORK, 10);
	EXPECT_NEAR(event_count(always), 3 * WORK, 10);
}

TEST_F(inherit, enable_on_exec_enables_only_the_copy)
{
	struct perf_event_attr clock = cpu_clock_attr(0);
	int fd, reference;

	self->attr.disabled = 1;
	self->attr.enable_on_exec = 1;
	clock.inherit = 1;
	clock.enable_on_exec = 1;
	fd = event_open(&self->attr, 0, -1);
	reference = must(event_open_on(ON_PERF, &clock, 0, -1, -1, 0));
	run_in_child(body_exec_spin, INSTRUCTIONS(3 * WORK));
	spin(WORK);
	/* A clock counts the kernel's part of the exec too, which perf's tells. */
	EXPECT_WITHIN(event_count(fd), 0.99 * 3 * WORK, 1.02 * event_count(reference));
}

static void rename_and_spin(void *instructions)
{
	must(write_text("/proc/self/comm", "renamed"));
	body_spin(instructions);
}

TEST_F(inherit, a_rename_is_no_exec)
{
	struct child child;
	int fd;

	child_fork(&child, rename_and_spin, INSTRUCTIONS(MSEC));
	self->attr.disabled = 1;
	self->attr.enable_on_exec = 1;
	fd = event_open(&self->attr, child.pid, -1);
	child_run(&child);
	EXPECT_EQ(0, event_count(fd));
}

static void exec_from_a_thread(void *instructions)
{
	run_in_thread(body_exec_spin, instructions);
}

TEST_F(inherit, follows_an_exec_from_a_second_thread)
{
	struct child child;
	int family, leader;

	child_fork(&child, exec_from_a_thread, INSTRUCTIONS(2 * WORK));
	family = event_open(&self->attr, child.pid, -1);
	self->attr.inherit = 0;
	leader = event_open(&self->attr, child.pid, -1);
	child_run(&child);

	EXPECT_NEAR(event_count(family), 2 * WORK, 10);
	EXPECT_LT(event_count(leader), WORK / 10);
}

TEST_HARNESS_MAIN
