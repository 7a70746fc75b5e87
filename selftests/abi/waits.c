// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.1,6.12,latest,rt
// guests: icount arch=x86_64 kernel=debug
/* PMUTAP_F_WAITS: what each sampled wait was for, and who ended it. */
#include <linux/futex.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/harness.h"

#define PERIOD		longer_if_debug(2 * MSEC, 8)
#define WAIT		(10 * PERIOD)
/* For a switch, a system call and a sample. */
#define SLACK		(PERIOD / 4)

static struct gate gate;
static int futex;

/* What the ring says of one thread's longest blocked wait. */
struct story {
	struct pmutap_wait_info wait;
	struct pmutap_waker waker;
	pid_t waker_tid;
	__u64 last_ended;	/* the start of that wait */
	unsigned int wakers, ends, notes, blocked_samples;
	unsigned int kernel_frames, user_frames, frames_in_waker;
};

FIXTURE(waits) {
	struct perf_event_attr attr;
	struct pmutap_options options;
	struct sampler sampler;
};

FIXTURE_SETUP(waits)
{
	REQUIRE_MODULE();
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	gate_init(&gate);
	self->attr = cpu_clock_attr(PERIOD);
	self->attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT;
	self->attr.inherit = 1;
	self->options = (struct pmutap_options){
		.clock = PMUTAP_CLOCK_WALL, .flags = PMUTAP_F_WAITS, .idle_period = 100 * SEC,
	};
}

FIXTURE_TEARDOWN(waits)
{
	if (self->sampler.fd)
		EXPECT_TRUE(sampler_balances(&self->sampler));
}

static void start(FIXTURE_DATA(waits) * const self)
{
	sampler_open_with(&self->sampler, &self->attr, 0, 0, &self->options, 8 * RING_PAGES);
	event_enable(self->sampler.fd);
}

/* With a frame of its own in the chain: libc's wrappers may have none. */
static __attribute__((noipa)) void open_gate(void)
{
	gate_open(&gate);
	keep_frame();
}

KNOWN_CODE(body_wake) static void body_wake(void *yields)
{
	if (yields)
		set_fifo_priority(1);
	prctl(PR_SET_NAME, "the waker");
	spin(WAIT);
	open_gate();
	keep_frame();
}

static void body_wake_futex(void *unused)
{
	spin(WAIT);
	futex = 1;
	syscall(SYS_futex, &futex, FUTEX_WAKE, 1);
}

static void take_waker(struct story *story, const struct sample *sample, pid_t tid)
{
	struct frames user = sample_frames(sample, PERF_CONTEXT_USER);
	struct pmutap_waker waker;

	memcpy(&waker, sample->raw, sizeof(waker));
	if (sample->period || !(sample->misc & PMUTAP_RECORD_MISC_NOTE) || waker.size != sizeof(waker))
		die("a waker's sample is no note");
	if (waker.sleeper[1] != tid)
		return;
	story->wakers++;
	if (waker.woken - waker.start < story->waker.woken - story->waker.start)
		return;
	story->waker = waker;
	story->waker_tid = sample->tid;
	story->kernel_frames = sample_frames(sample, PERF_CONTEXT_KERNEL).nr;
	story->user_frames = user.nr;
	story->frames_in_waker = FRAMES_IN_CODE(body_wake, user);
}

static void take_wait(struct story *story, const struct sample *sample)
{
	struct pmutap_wait_info wait = {};

	memcpy(&wait, sample->raw, sample->raw_size < sizeof(wait) ? sample->raw_size : sizeof(wait));
	story->ends += !!wait.end;
	story->last_ended = wait.end ? wait.start : story->last_ended;
	story->notes += !sample->period;
	story->blocked_samples += !!sample->period;
	if (wait.end && wait.woken - wait.start >= story->wait.woken - story->wait.start)
		story->wait = wait;
}

/* A wait's end is in its last sample, which is a runnable one if that time alone has earned it. */
static void take_runnable(struct story *story, const struct sample *sample)
{
	struct pmutap_wait_info wait = {};

	memcpy(&wait, sample->raw, offsetof(struct pmutap_wait_info, inode));
	story->ends += wait.end && wait.woken != wait.start && wait.start != story->last_ended;
}

static struct story finish(FIXTURE_DATA(waits) * const self)
{
	struct story story = {};

	event_disable(self->sampler.fd);
	for_each_sample(&self->sampler, sample) {
		if (sample.weight == PMUTAP_THREAD_WAKING)
			take_waker(&story, &sample, gettid());
		else if (sample.weight == PMUTAP_THREAD_BLOCKED && (pid_t)sample.tid == gettid())
			take_wait(&story, &sample);
		else if (sample.weight == PMUTAP_THREAD_RUNNABLE && (pid_t)sample.tid == gettid())
			take_runnable(&story, &sample);
	}
	return story;
}

TEST_F(waits, a_read_of_a_pipe_has_its_times_and_its_writer)
{
	struct thread waker;
	struct story story;
	struct stat status;
	__u64 began, ended;

	must(fstat(gate.pipe[0], &status));
	start(self);
	/* It then starts only once we have blocked, and we run as soon as we are woken. */
	set_fifo_priority(2);
	thread_start(&waker, body_wake, &waker);
	began = now_ns();
	gate_wait(&gate);
	ended = now_ns();
	must(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}));
	thread_join(&waker);
	story = finish(self);

	EXPECT_WITHIN(story.wait.start, began, began + SLACK);
	EXPECT_WITHIN(story.wait.end, ended - SLACK, ended);
	EXPECT_WITHIN(story.wait.woken, story.wait.end - SLACK, story.wait.end - 1);
	EXPECT_EQ(0, story.wait.flags);
	EXPECT_EQ(SYS_read, story.wait.syscall);
	EXPECT_EQ(gate.pipe[0], story.wait.argument);
	if (!is_real_time_kernel()) {
		EXPECT_EQ(S_IFIFO, story.wait.mode);
		EXPECT_EQ(status.st_ino, story.wait.inode);
	}

	EXPECT_EQ(story.wait.start, story.waker.start);
	EXPECT_EQ(story.wait.woken, story.waker.woken);
	EXPECT_EQ(PMUTAP_WAKER_THREAD, story.waker.context);
	EXPECT_EQ(SYS_write, story.waker.syscall);
	EXPECT_EQ(waker.tid, story.waker_tid);
	EXPECT_STREQ("the waker", story.waker.comm);
	EXPECT_EQ(1, story.frames_in_waker);
	EXPECT_GE(story.kernel_frames, 4);
}

TEST_F(waits, a_futex_has_its_address)
{
	struct thread waker;
	struct story story;

	start(self);
	thread_start(&waker, body_wake_futex, NULL);
	syscall(SYS_futex, &futex, FUTEX_WAIT, 0, NULL);
	story = finish(self);
	thread_join(&waker);
	EXPECT_EQ(SYS_futex, story.wait.syscall);
	EXPECT_EQ((uintptr_t)&futex, story.wait.argument);
	EXPECT_EQ(offsetof(struct pmutap_wait_info, inode), story.wait.size);
	EXPECT_EQ(waker.tid, story.waker_tid);
}

TEST_F(waits, an_interrupt_does_not_name_the_thread_that_it_met)
{
	struct thread bystander;
	struct story story;

	start(self);
	/* On PREEMPT_RT only such a task's timer expires in the interrupt. */
	thread_start(&bystander, body_spin_forever, NULL);
	set_fifo_priority(1);
	sleep_ns(WAIT);
	story = finish(self);
	EXPECT_WITHIN(story.waker.woken - story.waker.start, WAIT - SLACK, WAIT + SLACK);
	EXPECT_EQ(PMUTAP_WAKER_INTERRUPT, story.waker.context);
	EXPECT_EQ(0, story.waker_tid);
	EXPECT_STREQ("", story.waker.comm);
	EXPECT_EQ(0, story.user_frames);
	EXPECT_GE(story.kernel_frames, 4);
}

static struct story woken_by_outsider(FIXTURE_DATA(waits) * const self, struct child *outsider)
{
	start(self);
	child_release(outsider);
	gate_wait(&gate);
	return finish(self);
}

TEST_F(waits, a_waker_that_is_not_sampled_has_a_name_and_no_user_stack)
{
	struct child outsider;
	struct story story;

	child_fork(&outsider, body_wake, NULL);
	story = woken_by_outsider(self, &outsider);
	EXPECT_EQ(outsider.pid, story.waker_tid);
	EXPECT_STREQ("the waker", story.waker.comm);
	EXPECT_EQ(0, story.user_frames);
	EXPECT_GE(story.kernel_frames, 4);
}

TEST_F(waits, a_plain_user_learns_of_its_own_programs)
{
	struct child outsider;
	struct story story;

	session_fd();
	become_user(PLAIN_UID);
	self->attr.exclude_kernel = 1;
	child_fork(&outsider, body_wake, NULL);
	story = woken_by_outsider(self, &outsider);
	EXPECT_EQ(outsider.pid, story.waker_tid);
	EXPECT_EQ(0, story.user_frames + story.kernel_frames);
}

TEST_F(waits, a_plain_user_learns_nothing_of_another_users)
{
	struct child outsider;
	struct story story;

	child_fork(&outsider, body_wake, NULL);
	session_fd();
	become_user(PLAIN_UID);
	self->attr.exclude_kernel = 1;
	story = woken_by_outsider(self, &outsider);
	EXPECT_EQ(story.wait.start, story.waker.start);
	EXPECT_EQ(PMUTAP_WAKER_THREAD, story.waker.context);
	EXPECT_EQ(0, story.waker_tid);
	EXPECT_EQ(-1, story.waker.syscall);
	EXPECT_STREQ("", story.waker.comm);
	EXPECT_EQ(0, story.user_frames + story.kernel_frames);
}

TEST_F(waits, wakers_follow_the_sampling_rate)
{
	const int sleeps = 200;
	struct story story;
	__u64 began;

	start(self);
	began = now_ns();
	for (int i = 0; i < sleeps; i++)
		sleep_ns(PERIOD / 10);
	began = now_ns() - began;
	story = finish(self);
	EXPECT_WITHIN(story.blocked_samples, sleeps / 10 - 2, began / PERIOD + 1);
	EXPECT_EQ(story.blocked_samples, story.wakers);
	EXPECT_EQ(story.wakers, event_stats(self->sampler.fd).wakers);
	EXPECT_EQ(0, story.notes);
}

TEST_F(waits, a_note_ends_a_wait_whose_samples_scans_have_taken)
{
	const int sleeps = 20;
	struct story story;

	self->options.idle_period = 0;
	start(self);
	/* Scans come once a period, and the work moves the waits through every phase of theirs. */
	for (int i = 0; i < sleeps; i++) {
		sleep_ns(PERIOD * 33 / 10);
		spin(PERIOD / 7);
	}
	story = finish(self);
	EXPECT_EQ(sleeps, story.wakers);
	EXPECT_EQ(sleeps, story.ends);
	EXPECT_GE(story.notes, 1);
}

TEST_F(waits, wakers_that_find_no_room_are_counted)
{
	struct pmutap_stats stats;

	sampler_open_with(&self->sampler, &self->attr, 0, 0, &self->options, 1);
	event_enable(self->sampler.fd);
	for (int i = 0; i < 40; i++)
		sleep_ns(PERIOD * 11 / 10);
	event_disable(self->sampler.fd);
	stats = event_stats(self->sampler.fd);
	EXPECT_EQ(40, stats.wakers + stats.wakers_missed);
	EXPECT_WITHIN(stats.wakers_missed, 1, stats.records_lost);
	EXPECT_TRUE(stats_balance(self->sampler.fd, ANY_DELIVERED));
	self->sampler.fd = 0;
}

static void body_wait_at_gate(void *unused)
{
	poll(&(struct pollfd){ gate.pipe[0], POLLIN }, 1, -1);
}

TEST_F(waits, a_herd_gets_its_waker_but_only_some_stacks)
{
	static struct thread herd[400];
	const int size = is_debug_kernel() ? 50 : ARRAY_SIZE(herd);
	int named = 0, with_stack = 0;

	start(self);
	for (int i = 0; i < size; i++)
		thread_start(&herd[i], body_wait_at_gate, NULL);
	sleep_ns(2 * PERIOD);
	ring_discard(&self->sampler.ring);
	set_fifo_priority(1);
	open_gate();
	event_disable(self->sampler.fd);
	for_each_sample(&self->sampler, sample) {
		if (sample.weight != PMUTAP_THREAD_WAKING || (pid_t)sample.tid != gettid())
			continue;
		named++;
		with_stack += !!sample_frames(&sample, PERF_CONTEXT_USER).nr;
	}
	EXPECT_EQ(size, named);
	EXPECT_WITHIN(with_stack, 1, size * 3 / 4);
	self->sampler.fd = 0;
}

TEST_F(waits, a_client_without_the_flag_sees_none_of_this)
{
	struct sampler plain;
	int blocked = 0;

	start(self);
	self->options.flags = 0;
	sampler_open_with(&plain, &self->attr, 0, 0, &self->options, RING_PAGES);
	event_enable(plain.fd);
	sleep_ns(WAIT);
	event_disable(plain.fd);
	for_each_sample(&plain, sample) {
		EXPECT_EQ(sizeof(__u32), sample.raw_size);
		EXPECT_NE(0, sample.period);
		blocked += sample.weight == PMUTAP_THREAD_BLOCKED;
	}
	EXPECT_GE(blocked, 1);
	EXPECT_GE(finish(self).wakers, 1);
}

TEST_F(waits, the_flag_needs_the_wall_clock_and_its_fields)
{
	EXPECT_NE(0, module_info().features & PMUTAP_FEATURE_WAITS);
	self->attr.sample_type &= ~PERF_SAMPLE_RAW;
	EXPECT_EQ(EINVAL, open_errno(&self->attr, 0, 0, &self->options));
	self->attr.sample_type |= PERF_SAMPLE_RAW;
	EXPECT_EQ(EINVAL, open_errno(&self->attr, 0, 0, &(struct pmutap_options){ .flags = PMUTAP_F_WAITS }));
	EXPECT_NE(NULL, strstr(last_reason(), "wall-clock"));
}

TEST_HARNESS_MAIN
