// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.12
// guests: icount arch=x86_64 kernel=debug
/* Scans copy a blocked thread's last sample.  What changes while it sleeps must still show. */
#include <sys/prctl.h>
#include <sys/stat.h>

#include "lib/harness.h"

#define PERIOD		longer_if_debug(4 * MSEC, 4)
#define SCANS		20
#define A_WHILE		(SCANS * PERIOD)
#define CGROUPS		"/sys/fs/cgroup"
#define CGROUP		CGROUPS "/repeats"

FIXTURE(repeats) {
	struct perf_event_attr attr;
	struct pmutap_options options;
	struct sampler sampler;
	struct child child;
	struct gate gate;
	__u64 began;
};

FIXTURE_SETUP(repeats)
{
	REQUIRE_MODULE();
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->attr = cpu_clock_attr(PERIOD);
	self->attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_RAW;
	self->options = (struct pmutap_options) { .clock = PMUTAP_CLOCK_WALL, .flags = PMUTAP_F_WAITS };
	gate_init(&self->gate);
}

FIXTURE_TEARDOWN_PARENT(repeats)
{
	rmdir(CGROUP);
}

static void body_wait_then_sleep(void *gate)
{
	gate_wait(gate);
	body_sleep_forever(NULL);
}

static void start_child(FIXTURE_DATA(repeats) * const self, void (*body)(void *gate))
{
	child_fork(&self->child, body, &self->gate);
	child_release(&self->child);
	sleep_ns(A_WHILE);
	wait_until_asleep(self->child.pid);
}

static __u64 samples_written(FIXTURE_DATA(repeats) * const self)
{
	return event_outcome(self->sampler.fd, PMUTAP_DELIVERED);
}

/* By the end of this, its samples are copies.  A slow scan skips the next, so they are counted. */
static void observe_a_while(FIXTURE_DATA(repeats) * const self, pid_t tid)
{
	sampler_open_with(&self->sampler, &self->attr, tid, -1, &self->options, RING_PAGES);
	event_enable(self->sampler.fd);
	self->began = now_ns();
	while (samples_written(self) < SCANS && now_ns() - self->began < 10 * A_WHILE)
		sleep_ns(PERIOD);
	if (samples_written(self) < SCANS)
		die("the scans have stopped");
}

TEST_F(repeats, have_their_own_time_and_weight)
{
	__u64 last = 0, id, elapsed, ended;

	self->attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU;
	self->attr.use_clockid = 1;
	self->attr.clockid = CLOCK_REALTIME;
	start_child(self, body_wait_then_sleep);
	observe_a_while(self, self->child.pid);
	must(ioctl(self->sampler.fd, PERF_EVENT_IOC_ID, &id));
	/* The scans stand still meanwhile, so the last has more to report. */
	set_fifo_priority(1);
	spin(5 * PERIOD);
	elapsed = now_ns() - self->began;
	ended = clock_ns(CLOCK_REALTIME);
	event_disable(self->sampler.fd);

	for_each_sample(&self->sampler, sample) {
		EXPECT_EQ(id, sample.identifier);
		EXPECT_EQ(self->child.pid, (pid_t)sample.tid);
		EXPECT_EQ(PMUTAP_THREAD_BLOCKED, sample.weight);
		/* Weights are whole periods, and the event's clock is read a moment after the scan's. */
		if (last)
			EXPECT_WITHIN((double)(sample.time - last) - sample.period, -1.1 * PERIOD, 1.1 * PERIOD);
		last = sample.time;
	}
	EXPECT_GE(last, ended);
	EXPECT_LE(last, clock_ns(CLOCK_REALTIME));
	EXPECT_WITHIN(self->sampler.periods, elapsed - PERIOD, now_ns() - self->began + 2 * PERIOD);
	EXPECT_TRUE(sampler_balances(&self->sampler));
}

TEST_F(repeats, end_when_the_thread_is_woken_though_it_has_not_run)
{
	__u64 runnable = 0, elapsed;

	start_child(self, body_wait_then_sleep);
	observe_a_while(self, self->child.pid);
	set_fifo_priority(1);
	elapsed = now_ns();
	gate_open(&self->gate);
	spin(A_WHILE);
	elapsed = now_ns() - elapsed;
	event_disable(self->sampler.fd);

	for_each_sample(&self->sampler, sample)
		runnable += sample.weight == PMUTAP_THREAD_RUNNABLE ? sample.period : 0;
	EXPECT_WITHIN(runnable, elapsed - 2 * PERIOD, elapsed + 2 * PERIOD);
}

TEST_F(repeats, are_of_the_latest_wait)
{
	__u64 moved, sampled = 0;

	start_child(self, body_wait_then_sleep);
	observe_a_while(self, self->child.pid);
	moved = now_ns();
	gate_open(&self->gate);
	wait_until_asleep(self->child.pid);
	sampler_drain(&self->sampler);
	sleep_ns(A_WHILE);
	event_disable(self->sampler.fd);

	for_each_sample(&self->sampler, sample) {
		struct pmutap_wait_info wait;

		memcpy(&wait, sample.raw, offsetof(typeof(wait), inode));
		EXPECT_GT(wait.start, moved);
		sampled += sample.period;
	}
	EXPECT_GE(sampled, A_WHILE - PERIOD);
}

TEST_F(repeats, follow_a_move_to_another_cgroup)
{
	struct stat cgroup;
	__u64 inside = 0;

	REQUIRE(file_contains(CGROUPS "/cgroup.controllers", "pids"), "cgroup2 with the pids controller");
	/* perf's controller reaches new cgroups only once some other has been enabled. */
	must(write_text(CGROUPS "/cgroup.subtree_control", "+pids"));
	must(mkdir(CGROUP, 0755));
	must(stat(CGROUP, &cgroup));
	self->attr.sample_type |= PERF_SAMPLE_CGROUP;
	start_child(self, body_wait_then_sleep);
	observe_a_while(self, self->child.pid);
	ASSERT_EQ(0, shell("echo %d >" CGROUP "/cgroup.procs", self->child.pid));
	sampler_drain(&self->sampler);
	sleep_ns(A_WHILE);
	event_disable(self->sampler.fd);
	child_kill(&self->child);

	for_each_sample(&self->sampler, sample) {
		EXPECT_EQ(cgroup.st_ino, sample.cgroup);
		inside += sample.period;
	}
	EXPECT_GE(inside, A_WHILE - PERIOD);
}

static void body_wait_then_hide(void *gate)
{
	gate_wait(gate);
	must(prctl(PR_SET_DUMPABLE, 0));
}

static void body_be_hidden_by_a_thread(void *gate)
{
	struct thread thread;

	thread_start(&thread, body_wait_then_hide, gate);
	body_sleep_forever(NULL);
}

TEST_F(repeats, end_when_another_thread_hides_the_process)
{
	session_fd();
	become_user(PLAIN_UID);
	self->attr.exclude_kernel = 1;
	start_child(self, body_be_hidden_by_a_thread);
	observe_a_while(self, self->child.pid);
	gate_open(&self->gate);
	sleep_ns(A_WHILE);
	sampler_drain(&self->sampler);
	sleep_ns(A_WHILE);
	event_disable(self->sampler.fd);

	EXPECT_EQ(0, sampler_drain(&self->sampler));
	EXPECT_GT(event_outcome(self->sampler.fd, PMUTAP_FILTERED_TASK), 0);
}

TEST_HARNESS_MAIN
