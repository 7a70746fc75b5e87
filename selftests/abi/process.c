// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12,debug,rt,16k
/* PMUTAP_F_PROCESS: one descriptor for all the threads of a process. */
#include <sys/syscall.h>

#include "lib/harness.h"

#define WORK	longer_if_debug(100 * MSEC, 6)

FIXTURE(process) {
	struct perf_event_attr attr;
	struct pmutap_options options;
	struct gate gate;
};

FIXTURE_SETUP(process)
{
	REQUIRE_MODULE();
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->attr = best_attr(0);
	self->attr.disabled = 0;
	self->attr.exclude_kernel = 1;
	self->options.flags = PMUTAP_F_PROCESS;
	gate_init(&self->gate);
}

FIXTURE_TEARDOWN(process)
{
}

static void spin_when_told(void *gate)
{
	gate_wait(gate);
	spin(WORK);
}

TEST_F(process, counts_old_and_new_threads_but_no_child)
{
	struct thread old;
	int fd;

	thread_start(&old, spin_when_told, &self->gate);
	fd = event_open_with(&self->attr, 0, -1, &self->options);
	gate_open(&self->gate);
	thread_join(&old);
	run_in_thread(body_spin, INSTRUCTIONS(WORK));
	spin(WORK);
	run_in_child(body_spin, INSTRUCTIONS(WORK));
	EXPECT_NEAR(event_count(fd), 3 * WORK, 10);
}

TEST_F(process, counts_children_too_with_inherit)
{
	int fd;

	self->attr.inherit = 1;
	fd = event_open_with(&self->attr, 0, -1, &self->options);
	run_in_thread(body_spin, INSTRUCTIONS(WORK));
	run_in_child(body_spin, INSTRUCTIONS(WORK));
	EXPECT_NEAR(event_count(fd), 2 * WORK, 10);
}

TEST_F(process, any_thread_names_it_and_each_is_sampled)
{
	__u64 period = longer_if_debug(MSEC, 4);
	struct perf_event_attr attr = best_attr(period);
	int of_main = 0, of_other = 0;
	struct sampler sampler;
	struct thread other;

	thread_start(&other, spin_when_told, &self->gate);
	sampler_open_with(&sampler, &attr, other.tid, 0, &self->options, RING_PAGES);
	event_enable(sampler.fd);
	gate_open(&self->gate);
	thread_join(&other);
	spin(WORK);

	EXPECT_FALSE(event_poll(sampler.fd, 0) & POLLHUP);
	for_each_sample(&sampler, sample) {
		of_main += (pid_t)sample.tid == getpid();
		of_other += (pid_t)sample.tid == other.tid;
	}
	EXPECT_NEAR(of_main, WORK / period, 10);
	EXPECT_NEAR(of_other, WORK / period, 10);
	EXPECT_TRUE(sampler_balances(&sampler));
}

static void outlive_the_leader(void *gate)
{
	static struct thread thread;

	thread_start(&thread, spin_when_told, gate);
	syscall(SYS_exit, 0);
}

TEST_F(process, attaches_after_the_leader_has_exited)
{
	struct child child;
	struct ring ring;
	char path[32];
	int fd;

	child_fork(&child, outlive_the_leader, &self->gate);
	child_release(&child);
	snprintf(path, sizeof(path), "/proc/%d/stat", child.pid);
	while (!file_contains(path, ") Z "))
		sleep_ns(MSEC);

	fd = event_open_with(&self->attr, child.pid, 0, &self->options);
	ring_map(&ring, fd, 1);
	EXPECT_EQ(0, event_poll(fd, 0));
	gate_open(&self->gate);
	child_join(&child);
	EXPECT_NEAR(event_count(fd), WORK, 10);
	EXPECT_TRUE(event_poll(fd, 1000) & POLLHUP);
}

TEST_HARNESS_MAIN
