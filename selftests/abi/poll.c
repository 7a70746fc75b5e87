// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12,debug,rt,16k
/* When a reader is woken, and when it is told that nothing more will come. */
#include <sched.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include "lib/harness.h"

#define PERIOD		longer_if_debug(MSEC, 4)
#define SAMPLE_SIZE	40
/* In milliseconds: far longer than a wake-up takes. */
#define PATIENCE	1000

FIXTURE(poll) {
	struct perf_event_attr attr;
	struct sampler sampler;
};

FIXTURE_SETUP(poll)
{
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->attr = best_attr(PERIOD);
}

FIXTURE_TEARDOWN(poll)
{
	if (self->sampler.fd)
		EXPECT_TRUE(sampler_balances(&self->sampler));
}

/* Add samples one by one, and return how many it took to wake the reader. */
static __u64 samples_until_wakeup(struct sampler *sampler)
{
	while (!event_poll(sampler->fd, 1) && ring_pending(&sampler->ring) < page_size() - 100)
		event_spin(sampler->fd, PERIOD / 2);
	return sampler_drain(sampler);
}

TEST_F(poll, wakes_at_half_the_ring_by_default)
{
	sampler_open_with(&self->sampler, &self->attr, 0, -1, NULL, 1);
	EXPECT_EQ(page_size() / 2 / SAMPLE_SIZE + 1, samples_until_wakeup(&self->sampler));
}

TEST_F(poll, wakes_at_each_watermark)
{
	self->attr.watermark = 1;
	self->attr.wakeup_watermark = 10 * SAMPLE_SIZE;
	sampler_open(&self->sampler, &self->attr, 0, -1);
	for (int i = 0; i < 3; i++)
		EXPECT_WITHIN(samples_until_wakeup(&self->sampler), 10, 11);
}

TEST_F(poll, wakes_after_so_many_samples)
{
	self->attr.wakeup_events = 7;
	sampler_open(&self->sampler, &self->attr, 0, -1);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(7, samples_until_wakeup(&self->sampler));
}

TEST_F(poll, wakes_a_sleeping_reader_while_the_target_runs)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = must(epoll_create1(0));
	struct child child;

	self->attr.wakeup_events = 50;
	child_fork(&child, body_spin_forever, NULL);
	sampler_open(&self->sampler, &self->attr, child.pid, -1);
	must(epoll_ctl(epoll, EPOLL_CTL_ADD, self->sampler.fd, &event));
	event_enable(self->sampler.fd);
	child_release(&child);

	EXPECT_EQ(POLLIN, event_poll(self->sampler.fd, PATIENCE));
	EXPECT_WITHIN(sampler_drain(&self->sampler), 50, 75);
	EXPECT_EQ(1, epoll_wait(epoll, &event, 1, PATIENCE));
	EXPECT_WITHIN(self->sampler.samples + sampler_drain(&self->sampler), 100, 150);
	child_kill(&child);
}

TEST_F(poll, hangs_up_without_a_ring)
{
	int fd = event_open(&self->attr, 0, -1);
	struct ring ring;

	EXPECT_EQ(POLLHUP, event_poll(fd, 0));
	ring_map(&ring, fd, 1);
	EXPECT_EQ(0, event_poll(fd, 0));
	ring_unmap(&ring);
	EXPECT_EQ(POLLHUP, event_poll(fd, 0));
}

TEST_F(poll, hangs_up_after_the_exit_record)
{
	const struct task_record *exit;
	struct child child;
	struct sample sample;

	self->attr.task = 1;
	child_fork(&child, body_spin, INSTRUCTIONS(20 * PERIOD));
	sampler_open(&self->sampler, &self->attr, child.pid, -1);
	event_enable(self->sampler.fd);
	child_release(&child);
	EXPECT_TRUE(event_poll(self->sampler.fd, PATIENCE) & POLLHUP);

	do {
		exit = (const void *)sampler_next_record(&self->sampler, &sample);
		ASSERT_NE(NULL, exit);
	} while (exit->header.type != PERF_RECORD_EXIT);
	EXPECT_EQ(child.pid, (pid_t)exit->pid);
	EXPECT_GE(self->sampler.samples, 19);
	child_join(&child);
	EXPECT_TRUE(event_poll(self->sampler.fd, 0) & POLLHUP);
}

/* An exit closes files after the module's hook, and these take a while. */
static void exit_slowly(void *unused)
{
	for (int i = 0; i < 200; i++)
		must(memfd_create("ballast", 0));
}

TEST_F(poll, hangs_up_no_sooner_than_the_task_can_be_waited_for)
{
	struct child child;
	siginfo_t info = {};

	REQUIRE_MODULE();
	child_fork(&child, exit_slowly, NULL);
	sampler_open(&self->sampler, &self->attr, child.pid, -1);
	/* So as to look in the middle of the child's exit. */
	set_fifo_priority(1);
	child_release(&child);
	while (!(event_poll(self->sampler.fd, 0) & POLLHUP))
		sleep_ns(PERIOD / 20);
	must(waitid(P_PID, child.pid, &info, WEXITED | WNOHANG));
	EXPECT_EQ(child.pid, info.si_pid);
}

static void leave_an_orphan(void *gate)
{
	if (!must(fork()))
		gate_wait(gate);
}

TEST_F(poll, hangs_up_only_when_the_last_descendant_is_gone)
{
	struct child child;
	struct gate orphan;

	self->attr.inherit = 1;
	gate_init(&orphan);
	child_fork(&child, leave_an_orphan, &orphan);
	sampler_open(&self->sampler, &self->attr, child.pid, 0);
	event_enable(self->sampler.fd);
	child_run(&child);
	EXPECT_FALSE(event_poll(self->sampler.fd, 20) & POLLHUP);

	gate_open(&orphan);
	EXPECT_TRUE(event_poll(self->sampler.fd, PATIENCE) & POLLHUP);
}

static void wake_for(struct sampler *sampler, __u64 duration)
{
	for (__u64 end = now_ns() + duration; now_ns() < end; sampler_drain(sampler))
		event_poll(sampler->fd, 0);
}

/* Each wake-up visits every event that shares the ring. */
TEST_F(poll, a_busy_notify_worker_gives_up_its_priority)
{
	struct perf_event_attr dummy = dummy_attr();
	__u64 often = longer_if_debug(50 * USEC, 8), seldom = PERIOD;
	pid_t worker;
	int others[250];

	REQUIRE_MODULE();
	worker = must(kernel_thread("pmutap_notify"));
	self->attr.wakeup_events = 1;
	sampler_open(&self->sampler, &self->attr, -1, 0);
	event_enable(self->sampler.fd);
	wake_for(&self->sampler, 30 * MSEC);
	EXPECT_EQ(SCHED_FIFO, sched_getscheduler(worker));

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		others[i] = event_open(&dummy, -1, 0);
		must(ioctl(others[i], PERF_EVENT_IOC_SET_OUTPUT, self->sampler.fd));
	}
	must(ioctl(self->sampler.fd, PERF_EVENT_IOC_PERIOD, &often));
	for (int i = 0; i < 200 && sched_getscheduler(worker) == SCHED_FIFO; i++)
		wake_for(&self->sampler, MSEC);
	EXPECT_EQ(SCHED_OTHER, sched_getscheduler(worker));

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		close(others[i]);
	must(ioctl(self->sampler.fd, PERF_EVENT_IOC_PERIOD, &seldom));
	for (int i = 0; i < 200 && sched_getscheduler(worker) != SCHED_FIFO; i++)
		wake_for(&self->sampler, 10 * MSEC);
	EXPECT_EQ(SCHED_FIFO, sched_getscheduler(worker));
}

TEST_HARNESS_MAIN
