// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.1,6.12,latest,rt,16k
// guests: icount arch=x86_64 kernel=debug
/* The wall clock: every thread's time, on a CPU or not. */
#include <sys/syscall.h>

#include "lib/harness.h"

#define PERIOD		longer_if_debug(4 * MSEC, 4)
#define DURATION	(200 * PERIOD)
#define NR_STATES	(PMUTAP_THREAD_BLOCKED + 1)

/* A system call from a frame of our own: libc's wrappers may have none. */
static __always_inline void call_kernel(long number, const void *argument)
{
#ifdef __aarch64__
	register long x8 asm("x8") = number;
	register const void *x0 asm("x0") = argument;
	register long x1 asm("x1") = 0;

	asm volatile("svc #0" : "+r" (x0) : "r" (x8), "r" (x1) : "memory");
#else
	asm volatile("syscall" : "+a" (number) : "D" (argument), "S" (0) : "rcx", "r11", "memory");
#endif
}

#define DEFINE_SLEEP(name)						\
KNOWN_CODE(name) static void name(__u64 ns)				\
{									\
	struct timespec time = { ns / SEC, ns % SEC };			\
									\
	spin(0);							\
	call_kernel(SYS_nanosleep, &time);				\
}

DEFINE_SLEEP(doze)
DEFINE_SLEEP(hibernate)

KNOWN_CODE(body_hibernate) static void body_hibernate(void *unused)
{
	hibernate(1000 * SEC);
	keep_frame();
}

/* By the worker's own clock.  A debug kernel's interrupts add a twentieth to its work. */
static __u64 time_worked, time_dozed;

/* Runs for about 30% of the time, in a cycle that is no multiple of the period. */
static void body_work_and_doze(void *unused)
{
	const __u64 step = PERIOD * 113 / 400;

	for (;;) {
		__u64 began = now_ns(), paused;

		spin_a(3 * step);
		paused = now_ns();
		doze(7 * step);
		__atomic_add_fetch(&time_worked, paused - began, __ATOMIC_RELAXED);
		__atomic_add_fetch(&time_dozed, now_ns() - paused, __ATOMIC_RELAXED);
	}
}

/* Where a thread's samples say that its time went, in nanoseconds. */
struct account {
	pid_t tid;
	__u64 samples;
	__u64 total;
	__u64 in_state[NR_STATES];
	__u64 working, dozing, hibernating;
};

FIXTURE(wall) {
	struct perf_event_attr attr;
	struct pmutap_options options;
	struct sampler sampler;
	__u64 began, elapsed;
	struct account accounts[2];
};

FIXTURE_SETUP(wall)
{
	REQUIRE_MODULE();
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->attr = cpu_clock_attr(PERIOD);
	self->attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_WEIGHT;
	self->attr.inherit = 1;
	self->options.clock = PMUTAP_CLOCK_WALL;
}

/* A pass that is over the budget rightly skips the next, and under KASAN one can be. */
static void expect_every_scan(FIXTURE_DATA(wall) * const self)
{
	self->options.budget = PMUTAP_BUDGET_MAX;
}

FIXTURE_TEARDOWN(wall)
{
	if (self->sampler.fd)
		EXPECT_TRUE(sampler_balances(&self->sampler));
}

static void start(FIXTURE_DATA(wall) * const self, pid_t pid)
{
	sampler_open_with(&self->sampler, &self->attr, pid, 0, &self->options, 8 * RING_PAGES);
	event_enable(self->sampler.fd);
	self->began = now_ns();
}

static void stop(FIXTURE_DATA(wall) * const self)
{
	self->elapsed = now_ns() - self->began;
	event_disable(self->sampler.fd);
}

static void charge(struct account *account, const struct sample *sample)
{
	struct frames user = sample_frames(sample, PERF_CONTEXT_USER);

	account->samples++;
	account->total += sample->period;
	account->in_state[sample->weight] += sample->period;
	account->working += FRAMES_IN_CODE(spin_a, user) * sample->period;
	account->dozing += FRAMES_IN_CODE(doze, user) * sample->period;
	if (FRAMES_IN_CODE(hibernate, user) && FRAMES_IN_CODE(body_hibernate, user))
		account->hibernating += sample->period;
}

/* Stop, and draw up the accounts of two threads. */
static struct account *settle(FIXTURE_DATA(wall) * const self, pid_t first, pid_t second)
{
	stop(self);
	self->accounts[0].tid = first;
	self->accounts[1].tid = second;
	for_each_sample(&self->sampler, sample) {
		if (!sample.weight || sample.weight >= NR_STATES)
			die("thread %u has the state %llu", sample.tid, sample.weight);
		for (int i = 0; i < 2; i++)
			if ((pid_t)sample.tid == self->accounts[i].tid)
				charge(&self->accounts[i], &sample);
	}
	if (event_read(self->sampler.fd).lost)
		die("the ring is too small for this test");
	return self->accounts;
}

TEST_F(wall, each_threads_samples_sum_to_the_wall_time)
{
	struct thread worker, sleeper;
	struct account *accounts;
	double work;

	start(self, 0);
	thread_start(&sleeper, body_hibernate, NULL);
	thread_start(&worker, body_work_and_doze, NULL);
	sleep_ns(3 * DURATION);
	work = is_debug_kernel() ? 100.0 * time_worked / (time_worked + time_dozed) : 30;
	accounts = settle(self, worker.tid, sleeper.tid);

	EXPECT_NEAR(accounts[0].total, self->elapsed, 3);
	EXPECT_WITHIN(work, 25, 35);
	EXPECT_WITHIN(100.0 * accounts[0].working / self->elapsed, work - 3, work + 3);
	EXPECT_WITHIN(100.0 * accounts[0].dozing / self->elapsed, 97 - work, 103 - work);
	EXPECT_WITHIN(100.0 * accounts[0].in_state[PMUTAP_THREAD_BLOCKED] / self->elapsed, 97 - work, 103 - work);
	EXPECT_NEAR(accounts[1].hibernating, self->elapsed, 3);
	EXPECT_NEAR(accounts[1].in_state[PMUTAP_THREAD_BLOCKED], self->elapsed, 3);
}

static pid_t start_hibernating_child(struct child *child)
{
	/* A stack that ends at an absent page is read again by every scan. */
	touch_stack();
	child_fork(child, body_hibernate, NULL);
	child_release(child);
	sleep_ns(10 * MSEC);
	wait_until_asleep(child->pid);
	return child->pid;
}

static long switches_of(pid_t pid)
{
	char path[64], status[4096];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	must(read_text(path, status, sizeof(status)));
	return atol(strchr(strstr(status, "\nvoluntary_ctxt_switches"), ':') + 1);
}

TEST_F(wall, a_thread_asleep_from_before_is_sampled_and_never_woken)
{
	struct child child;
	long switches = switches_of(start_hibernating_child(&child));
	struct account *account;

	expect_every_scan(self);
	start(self, child.pid);
	sleep_ns(DURATION);
	account = settle(self, child.pid, -1);

	EXPECT_NEAR(account->hibernating, self->elapsed, 3);
	EXPECT_NEAR(account->samples, self->elapsed / PERIOD, 3);
	EXPECT_EQ(switches, switches_of(child.pid));
}

TEST_F(wall, a_blocked_thread_shows_its_kernel_stack)
{
	struct address_range wait = kernel_function("hrtimer_nanosleep");
	struct child child;

	expect_every_scan(self);
	start(self, start_hibernating_child(&child));
	sleep_ns(20 * PERIOD);
	stop(self);
	for_each_sample(&self->sampler, sample) {
		struct frames kernel = sample_frames(&sample, PERF_CONTEXT_KERNEL);

		EXPECT_EQ(child.pid, (pid_t)sample.pid);
		EXPECT_EQ(1, frames_within(kernel, wait.start, wait.end));
	}
	EXPECT_GE(self->sampler.samples, 19);
}

TEST_F(wall, the_whole_machine)
{
	struct child sleeper, worker;
	struct account *accounts;

	self->options.idle_period = DURATION / 4;
	start_hibernating_child(&sleeper);
	child_fork(&worker, body_work_and_doze, NULL);
	child_release(&worker);
	start(self, -1);
	sleep_ns(DURATION);
	accounts = settle(self, sleeper.pid, worker.pid);

	EXPECT_NEAR(accounts[0].hibernating, self->elapsed, 3);
	EXPECT_NEAR(accounts[1].total, self->elapsed, 3);
}

TEST_F(wall, a_thread_is_charged_only_for_its_life)
{
	struct child child;
	__u64 life;

	start(self, 0);
	sleep_ns(DURATION / 2);
	life = now_ns();
	child_fork(&child, body_hibernate, NULL);
	child_release(&child);
	sleep_ns(DURATION);
	child_kill(&child);
	life = now_ns() - life;
	sleep_ns(DURATION / 2);
	EXPECT_NEAR(settle(self, child.pid, -1)->total, life, 3);
}

TEST_F(wall, time_while_disabled_is_left_out)
{
	struct child child;

	start(self, start_hibernating_child(&child));
	sleep_ns(DURATION / 2);
	stop(self);
	sleep_ns(DURATION);
	event_enable(self->sampler.fd);
	sleep_ns(DURATION / 2);
	EXPECT_NEAR(settle(self, child.pid, -1)->total, DURATION, 3);
}

TEST_F(wall, rivals_for_a_cpu_are_runnable_half_the_time)
{
	struct thread first, second;
	struct account *accounts;

	/* A period that does not beat with the scheduler's tick. */
	self->attr.sample_period = PERIOD * 17 / 40;
	/* On a debug kernel a scan in every period would be a third rival. */
	self->options.idle_period = DURATION / 10;
	start(self, 0);
	thread_start(&first, body_spin_forever, NULL);
	thread_start(&second, body_spin_forever, NULL);
	sleep_ns(DURATION);
	accounts = settle(self, first.tid, second.tid);

	for (int i = 0; i < 2; i++) {
		EXPECT_NEAR(accounts[i].total, self->elapsed, 3);
		EXPECT_NEAR(accounts[i].in_state[PMUTAP_THREAD_RUNNING], self->elapsed / 2, 12);
		EXPECT_NEAR(accounts[i].in_state[PMUTAP_THREAD_RUNNABLE], self->elapsed / 2, 12);
	}
}

TEST_F(wall, the_idle_rate_folds_a_long_sleep)
{
	struct account *account;
	struct child child;

	self->options.idle_period = DURATION / 10;
	start(self, start_hibernating_child(&child));
	sleep_ns(DURATION + DURATION / 20);
	account = settle(self, child.pid, -1);

	EXPECT_NEAR(account->hibernating, self->elapsed, 3);
	EXPECT_WITHIN(account->samples, 10, 13);
}

TEST_F(wall, a_period_is_raised_to_the_smallest)
{
	__u64 smallest = module_info().min_wall_period;
	struct account *account;
	struct child child;

	self->attr.sample_period = 1;
	start(self, start_hibernating_child(&child));
	sleep_ns(200 * smallest);
	account = settle(self, child.pid, -1);

	EXPECT_NEAR(account->total, self->elapsed, 3);
	EXPECT_LE(account->samples, self->elapsed / smallest + 2);
}

TEST_F(wall, a_long_pass_does_not_stretch_the_period)
{
	struct thread threads[50];
	struct account *account;

	self->attr.sample_period = 5 * PERIOD;
	expect_every_scan(self);
	start(self, 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		thread_start(&threads[i], body_hibernate, NULL);
	sampler_drain(&self->sampler);
	sleep_ns(50 * self->attr.sample_period);
	account = settle(self, threads[ARRAY_SIZE(threads) - 1].tid, -1);
	EXPECT_WITHIN(account->samples, 49, 52);
}

static void body_echo(void *data)
{
	struct gate *gates = data;

	for (;;) {
		gate_wait(&gates[0]);
		gate_open(&gates[1]);
	}
}

TEST_F(wall, records_grow_with_the_rate_and_not_with_the_switches)
{
	struct account *accounts;
	struct gate gates[2];
	struct thread echo;

	self->attr.sample_period = PERIOD / 4;
	gate_init(&gates[0]);
	gate_init(&gates[1]);
	start(self, 0);
	thread_start(&echo, body_echo, gates);
	while (now_ns() - self->began < DURATION / 4) {
		gate_open(&gates[0]);
		gate_wait(&gates[1]);
	}
	accounts = settle(self, gettid(), echo.tid);

	EXPECT_NEAR(accounts[0].total, self->elapsed, 3);
	EXPECT_NEAR(accounts[1].total, self->elapsed, 3);
	EXPECT_LE(self->sampler.samples, 2 * (self->elapsed / self->attr.sample_period + NR_STATES));
}

#define DEEP	40

KNOWN_CODE(descend) static void descend(unsigned int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		hibernate(1000 * SEC);
	keep_frame();
}

static void body_hibernate_deep(void *unused)
{
	descend(DEEP);
}

/* A rival that scans often and wants little, beside an event that scans seldom and wants all. */
static void sweep_beside_a_rival(struct __test_metadata *_metadata,
				 FIXTURE_DATA(wall) * const self, bool whole_machine)
{
	struct pmutap_options often = self->options;
	struct perf_event_attr shallow = self->attr;
	__u64 samples = 0, total = 0, rivals = 0;
	struct sampler rival;
	struct child child;

	child_fork(&child, body_hibernate_deep, NULL);
	child_release(&child);
	wait_until_asleep(child.pid);
	shallow.sample_max_stack = 2;
	often.idle_period = DURATION / 20;
	sampler_open_with(&rival, &shallow, whole_machine ? -1 : child.pid, 0, &often,
			  8 * RING_PAGES);
	session_end();

	self->attr.sample_type |= PERF_SAMPLE_STACK_USER;
	self->attr.sample_stack_user = 256;
	self->options.idle_period = DURATION * 2 / 5;
	start(self, whole_machine ? -1 : child.pid);
	event_enable(rival.fd);
	sleep_ns(DURATION);
	stop(self);
	event_disable(rival.fd);

	for_each_sample(&self->sampler, sample) {
		if ((pid_t)sample.tid != child.pid)
			continue;
		EXPECT_EQ(DEEP, FRAMES_IN_CODE(descend, sample_frames(&sample, PERF_CONTEXT_USER)));
		EXPECT_EQ(256, sample.stack_dyn_size);
		samples++;
		total += sample.period;
	}
	for_each_sample(&rival, sample)
		rivals += (pid_t)sample.tid == child.pid ? sample.period : 0;
	/* Two scans of its own, and the disable's. */
	EXPECT_EQ(3, samples);
	EXPECT_NEAR(total, self->elapsed, 3);
	EXPECT_NEAR(rivals, self->elapsed, 3);
	EXPECT_TRUE(sampler_balances(&rival));
}

TEST_F(wall, sessions_on_one_thread_keep_their_own_depth_and_rate)
{
	sweep_beside_a_rival(_metadata, self, false);
}

TEST_F(wall, sessions_on_one_cpu_keep_their_own_depth_and_rate)
{
	sweep_beside_a_rival(_metadata, self, true);
}

static void body_nap_often(void *unused)
{
	for (;;)
		doze(PERIOD / 2);
}

TEST_F(wall, samples_of_ended_waits_keep_to_the_budget)
{
	struct thread threads[20];
	struct pmutap_stats stats;
	__u64 allowed;

	self->attr.sample_period = PERIOD / 4;
	self->options.flags = PMUTAP_F_WALL_LIGHT;
	self->options.budget = 1000;
	start(self, 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		thread_start(&threads[i], body_nap_often, NULL);
	sleep_ns(DURATION);
	stop(self);
	sampler_drain(&self->sampler);
	stats = event_stats(self->sampler.fd);

	/* No sample costs under a microsecond; 100 ms can be saved, and as much be owed. */
	allowed = (self->elapsed + 200 * MSEC) / 1000 / USEC;
	EXPECT_GT(stats.triggers, 5 * allowed / longer_if_debug(1, 4));
	EXPECT_WITHIN(self->sampler.samples, 20, allowed);
	EXPECT_EQ(stats.triggers, self->sampler.samples + stats.outcomes[PMUTAP_SKIPPED_THROTTLED]);
	EXPECT_EQ(stats.throttles, self->sampler.throttles);
	/* A debug kernel's threads run so long that their timers are throttled too, to the end. */
	if (!is_debug_kernel())
		EXPECT_GT(self->sampler.unthrottles, 0);
}

TEST_F(wall, light_mode_reports_a_wait_when_it_ends)
{
	struct account *account;

	self->options.flags = PMUTAP_F_WALL_LIGHT;
	start(self, 0);
	doze(DURATION);
	spin_a(DURATION / 4);
	account = settle(self, gettid(), -1);

	EXPECT_NEAR(account->dozing, DURATION, 3);
	EXPECT_NEAR(account->total, self->elapsed, 3);
	/* One sample for the wait; the rest are of the running thread. */
	EXPECT_LE(account->samples, (self->elapsed - DURATION) / PERIOD + 4);
}

TEST_F(wall, light_mode_does_not_sweep)
{
	struct child child;

	self->options.flags = PMUTAP_F_WALL_LIGHT;
	start(self, start_hibernating_child(&child));
	sleep_ns(DURATION);
	EXPECT_EQ(0, ring_head(&self->sampler.ring));
}

TEST_F(wall, light_mode_drops_and_counts_short_waits)
{
	self->options.flags = PMUTAP_F_WALL_LIGHT;
	self->options.min_wait = 10 * PERIOD;
	start(self, 0);
	for (int i = 0; i < 5; i++) {
		doze(5 * PERIOD);
		doze(40 * PERIOD);
	}
	EXPECT_NEAR(settle(self, gettid(), -1)->dozing, 5 * 40 * PERIOD, 3);
	EXPECT_GE(event_stats(self->sampler.fd).outcomes[PMUTAP_FILTERED_SHORT], 5);
}

TEST_HARNESS_MAIN
