// SPDX-License-Identifier: GPL-2.0-only
// guests: icount arch=arm64 kernel=5.10,6.1,6.12,latest
// guests: pseudo-nmi+icount arch=arm64 kernel=debug
// guests: pmu-intel+icount kernel=6.1,6.12
// guests: pmu-amd+icount kernel=6.12
/* Counts and samples from shared counters, for every kind of target and of period. */
#include <sys/stat.h>

#include "abi/shared.h"

#define CGROUPS		"/sys/fs/cgroup"
#define MAX_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"

FIXTURE(shared) {
	bool watchdog;
	long max_rate;
};

static void set_max_rate(long rate)
{
	char text[24];

	snprintf(text, sizeof(text), "%ld", rate);
	must(write_text(MAX_RATE, text));
}

FIXTURE_SETUP(shared)
{
	REQUIRE_PMU();
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->watchdog = free_the_punctual_counter();
	self->max_rate = read_number(MAX_RATE);
	/* Arm's driver lowers it when an earlier test's direct samples are slow. */
	set_max_rate(100000);
}

FIXTURE_TEARDOWN_PARENT(shared)
{
	watchdog_restore(self->watchdog);
	if (self->max_rate > 0)
		set_max_rate(self->max_rate);
	rmdir(CGROUPS "/inside");
}

TEST_F(shared, counts_what_perf_counts)
{
	struct perf_event_attr attr = user_cycles(0);
	int ours = open_shared(&attr, 0, -1, 0);
	int theirs = must(event_open_on(ON_PERF, &attr, 0, -1, -1, 0));
	struct reading reading;

	event_enable(theirs);
	event_spin(ours, WORK);
	event_disable(theirs);
	reading = event_read(ours);
	EXPECT_NEAR(reading.value, WORK, 0.01);
	EXPECT_NEAR(event_count(theirs), WORK, 0.01);
	EXPECT_EQ(reading.enabled, reading.running);
}

/* Direct counters would count the host.  No guest runs here, so this is as far as a test can go. */
TEST_F(shared, counting_guests_alone_is_left_to_the_kernels_driver)
{
	struct pmutap_options direct = { .counters = PMUTAP_COUNTERS_DIRECT };
	struct perf_event_attr attr = user_cycles(0);
	int ours, theirs;

	attr.exclude_host = 1;
	EXPECT_EQ(EOPNOTSUPP, open_errno(&attr, 0, -1, &direct));
	ours = event_open(&attr, 0, -1);
	theirs = must(event_open_on(ON_PERF, &attr, 0, -1, -1, 0));
	EXPECT_TRUE(event_stats(ours).flags & PMUTAP_STATS_SHARED);
	event_enable(theirs);
	event_spin(ours, WORK);
	event_disable(theirs);
	EXPECT_WITHIN(event_count(ours), event_count(theirs) * 0.99, event_count(theirs) * 1.01);

	attr.sample_period = PERIOD;
	EXPECT_EQ(EOPNOTSUPP, open_errno(&attr, 0, -1, NULL));
}

/* An inherited event's kernel counters run on while it is disabled. */
TEST_F(shared, counts_and_samples_only_while_enabled)
{
	for (int inherit = 0; inherit <= 1; inherit++) {
		struct perf_event_attr attr = user_cycles(PERIOD);
		struct sampler sampler;

		attr.inherit = inherit;
		sample_shared(&sampler, &attr, 0, 0, 0);
		for (int i = 0; i < 3; i++) {
			spin_a(WORK + PERIOD / 3);
			event_spin(sampler.fd, WORK);
		}
		for_each_sample(&sampler, sample)
			EXPECT_FALSE(IN_CODE(spin_a, sample.ip));
		EXPECT_NEAR(event_count(sampler.fd), 3 * WORK, 0.01);
		EXPECT_WITHIN(sampler.periods, 3 * WORK - 2 * PERIOD, 3 * WORK + PERIOD);
		EXPECT_TRUE(sampler_balances(&sampler));
		sampler_close(&sampler);
	}
}

TEST_F(shared, a_fixed_period_outlasts_sleeps)
{
	struct perf_event_attr attr = user_cycles(PERIOD);
	struct sampler sampler;

	sample_shared(&sampler, &attr, 0, -1, 0);
	event_enable(sampler.fd);
	for (int i = 0; i < 160; i++) {
		spin(WORK / 160);
		sleep_ns(USEC * 100);
	}
	event_disable(sampler.fd);
	for_each_sample(&sampler, sample)
		EXPECT_EQ(PERIOD, sample.period);
	EXPECT_EQ(event_count(sampler.fd) / PERIOD, sampler.samples);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(shared, jittered_samples_carry_their_true_periods)
{
	struct perf_event_attr attr = user_cycles(PERIOD);
	__u64 least = PERIOD, most = PERIOD, counted = 0;
	struct sampler sampler;

	attr.sample_type |= PERF_SAMPLE_READ;
	sample_shared(&sampler, &attr, 0, -1, PMUTAP_F_JITTER);
	event_spin(sampler.fd, 4 * WORK);
	for_each_sample(&sampler, sample) {
		EXPECT_NEAR(sample.read[0] - counted, sample.period, 1);
		counted = sample.read[0];
		least = sample.period < least ? sample.period : least;
		most = sample.period > most ? sample.period : most;
	}
	EXPECT_WITHIN(least, PERIOD / 2, PERIOD * 0.6);
	EXPECT_WITHIN(most, PERIOD * 1.4, PERIOD * 1.5);
	EXPECT_WITHIN(sampler.periods, 4 * WORK - 1.5 * PERIOD, 4 * WORK + 2000);
	EXPECT_TRUE(sampler_balances(&sampler));
}

/* A CPU that does little but read its counter is often owned when an NMI comes. */
TEST_F(shared, overflows_that_find_the_cpu_busy_leave_a_frequency_right)
{
	struct perf_event_attr attr = user_cycles(5000);
	struct sampler sampler;

	attr.freq = 1;
	attr.exclude_kernel = 0;
	sample_shared(&sampler, &attr, 0, -1, PMUTAP_F_JITTER);
	event_enable(sampler.fd);
	for (__u64 end = now_ns() + 200 * MSEC; now_ns() < end;)
		event_count(sampler.fd);
	EXPECT_TRUE(sampler_balances(&sampler));
	EXPECT_NEAR(event_stats(sampler.fd).triggers, 1000, 10);
#ifdef __x86_64__
	EXPECT_GT(event_outcome(sampler.fd, PMUTAP_SKIPPED_BUSY), 5);
#endif
}

TEST_F(shared, a_frequency_is_kept)
{
	struct perf_event_attr attr = user_cycles(2000);
	struct sampler sampler;
	struct reading reading;

	attr.freq = 1;
	sample_shared(&sampler, &attr, 0, -1, 0);
	event_spin(sampler.fd, 10 * WORK);
	reading = event_read(sampler.fd);
	EXPECT_NEAR(sampler_drain(&sampler), reading.running * 2000 / SEC, 5);
	EXPECT_NEAR(sampler.periods, reading.value, 1);
	EXPECT_TRUE(sampler_balances(&sampler));
}

/* A task's first period is cut short, which must not pass for a higher rate. */
TEST_F(shared, new_tasks_keep_the_frequency)
{
	struct perf_event_attr attr = user_cycles(2000);
	int fd;

	attr.freq = 1;
	attr.inherit = 1;
	fd = open_shared(&attr, 0, -1, 0);
	event_enable(fd);
	spin(WORK);
	for (int i = 0; i < 40; i++)
		run_in_thread(body_spin, INSTRUCTIONS(WORK / 5));
	event_disable(fd);
	EXPECT_NEAR(event_stats(fd).triggers, event_read(fd).running * 2000 / SEC, 8);
}

/* The kernel's counter runs on between the two. */
TEST_F(shared, a_spent_event_can_be_refreshed)
{
	struct perf_event_attr attr = user_cycles(PERIOD);
	struct sampler sampler;

	sample_shared(&sampler, &attr, -1, 0, 0);
	for (int round = 1; round <= 3; round++) {
		must(ioctl(sampler.fd, PERF_EVENT_IOC_REFRESH, 3));
		spin(WORK);
		sampler_drain(&sampler);
		EXPECT_EQ(3 * round, sampler.samples);
	}
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(shared, a_new_period_takes_effect_at_once)
{
	struct perf_event_attr attr = user_cycles(1000 * SEC);
	struct sampler sampler;
	__u64 period = PERIOD;

	sample_shared(&sampler, &attr, 0, -1, 0);
	event_enable(sampler.fd);
	must(ioctl(sampler.fd, PERF_EVENT_IOC_PERIOD, &period));
	spin(WORK + PERIOD / 2);
	EXPECT_EQ(100, sampler_drain(&sampler));
	EXPECT_TRUE(sampler_balances(&sampler));
}

struct player {
	struct gate *mine, *other;
	__u64 each_turn;
};

#define TURNS	50

static void play(void *arg)
{
	struct player *player = arg;

	for (int i = 0; i < TURNS; i++) {
		gate_wait(player->mine);
		spin(player->each_turn);
		gate_open(player->other);
	}
}

/* Left to itself, perf would swap the counters of these two, and free them with the wrong one. */
TEST_F(shared, children_that_take_turns_keep_their_own_counts)
{
	struct perf_event_attr attr = user_cycles(PERIOD);
	struct gate gates[2];
	struct player players[] = {
		{ &gates[0], &gates[1], 3 * WORK / TURNS },
		{ &gates[1], &gates[0], WORK / TURNS },
	};
	struct child children[2];
	struct sampler sampler;
	__u64 periods[2] = {};

	attr.inherit = 1;
	sample_shared(&sampler, &attr, 0, 0, 0);
	event_enable(sampler.fd);
	for (int i = 0; i < 2; i++)
		gate_init(&gates[i]);
	for (int i = 0; i < 2; i++) {
		child_fork(&children[i], play, &players[i]);
		child_release(&children[i]);
	}
	gate_open(&gates[0]);
	for (int i = 0; i < 2; i++)
		child_join(&children[i]);
	spin(WORK);

	for_each_sample(&sampler, sample)
		for (int i = 0; i < 2; i++)
			periods[i] += sample.pid == children[i].pid ? sample.period : 0;
	EXPECT_NEAR(periods[0], 3 * WORK, 1);
	EXPECT_NEAR(periods[1], WORK, 2);
	EXPECT_NEAR(event_count(sampler.fd), 5 * WORK, 0.2);
	EXPECT_TRUE(sampler_balances(&sampler));
}

static void spin_when_told(void *gate)
{
	gate_wait(gate);
	spin(WORK);
}

TEST_F(shared, a_process_is_all_its_threads_and_none_of_its_children)
{
	struct perf_event_attr attr = user_cycles(0);
	struct thread early;
	struct gate gate;
	int fd;

	gate_init(&gate);
	thread_start(&early, spin_when_told, &gate);
	fd = open_shared(&attr, 0, -1, PMUTAP_F_PROCESS);
	event_enable(fd);
	gate_open(&gate);
	thread_join(&early);
	run_in_thread(body_spin, INSTRUCTIONS(WORK));
	run_in_child(body_spin, INSTRUCTIONS(WORK));
	EXPECT_NEAR(event_count(fd), 2 * WORK, 0.1);
}

static void spin_and_exec(void *unused)
{
	spin(WORK);
	exec_spin(THIS_PROGRAM, WORK);
}

TEST_F(shared, an_exec_enables)
{
	struct perf_event_attr attr = user_cycles(0);
	struct child child;
	int ours, theirs;

	attr.enable_on_exec = 1;
	attr.inherit = 1;
	child_fork(&child, spin_and_exec, NULL);
	ours = open_shared(&attr, child.pid, -1, 0);
	theirs = must(event_open_on(ON_PERF, &attr, child.pid, -1, -1, 0));
	child_run(&child);
	EXPECT_NEAR(event_count(ours), event_count(theirs), 0.01);
	EXPECT_NEAR(event_count(ours), WORK, 10);
}

TEST_F(shared, a_cpu_is_all_its_tasks)
{
	struct perf_event_attr attr = user_cycles(PERIOD);
	struct sampler sampler;

	sample_shared(&sampler, &attr, -1, 0, 0);
	event_enable(sampler.fd);
	run_in_child(body_spin, INSTRUCTIONS(WORK));
	spin(WORK);
	event_disable(sampler.fd);
	EXPECT_NEAR(event_count(sampler.fd), 2 * WORK, 0.1);
	EXPECT_EQ(event_count(sampler.fd) / PERIOD, sampler_drain(&sampler));
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(shared, a_cgroup_is_only_its_own_tasks)
{
	struct perf_event_attr attr = user_cycles(PERIOD);
	struct gate gates[2];
	struct player inside = { &gates[0], &gates[1], WORK / TURNS + PERIOD / 7 };
	struct player outside = { &gates[1], &gates[0], WORK / TURNS + PERIOD / 3 };
	struct open_request request = { &attr, 0, 0, -1, PERF_FLAG_PID_CGROUP };
	struct sampler sampler;
	struct child child;

	REQUIRE(!mkdir(CGROUPS "/inside", 0755), "a cgroup2 mount");
	gate_init(&gates[0]);
	gate_init(&gates[1]);
	child_fork(&child, play, &inside);
	ASSERT_EQ(0, shell("echo %d >" CGROUPS "/inside/cgroup.procs", child.pid));
	request.pid = must(open(CGROUPS "/inside", O_RDONLY));
	sampler_attach(&sampler, &attr, must(try_shared(request, 0)), RING_PAGES);
	event_enable(sampler.fd);
	child_release(&child);
	gate_open(&gates[0]);
	play(&outside);
	child_join(&child);

	for_each_sample(&sampler, sample)
		EXPECT_EQ(child.pid, sample.pid);
	EXPECT_NEAR(event_count(sampler.fd), TURNS * inside.each_turn, 0.2);
	EXPECT_NEAR(sampler.periods, event_count(sampler.fd), 2);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(shared, time_that_perf_gives_to_others_is_not_running_time)
{
	struct perf_event_attr attr = user_cycles(0);
	int fds[16];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = open_shared(&attr, 0, -1, 0);
	must(ioctl(session_fd(), PMUTAP_IOC_TASK_ENABLE));
	for (int i = 0; i < 20; i++) {
		spin(WORK);
		sleep_ns(MSEC);
	}
	must(ioctl(session_fd(), PMUTAP_IOC_TASK_DISABLE));

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		struct reading reading = event_read(fds[i]);

		EXPECT_WITHIN((double)reading.running / reading.enabled, 0.1, 0.7);
		EXPECT_NEAR((double)reading.value * reading.enabled / reading.running, 20 * WORK,
			    is_debug_kernel() ? 10 : 2);
	}
}

TEST_F(shared, a_disabled_event_takes_no_counter)
{
	struct perf_event_attr attr = user_cycles(0);
	struct reading reading;
	int fd;

	for (int i = 0; i < 16; i++)
		fd = open_shared(&attr, 0, -1, 0);
	event_spin(fd, WORK);
	reading = event_read(fd);
	EXPECT_EQ(reading.enabled, reading.running);
	EXPECT_NEAR(reading.value, WORK, 0.01);
}

TEST_F(shared, perfs_throttling_is_told_and_is_not_running_time)
{
	struct perf_event_attr attr = user_cycles(PERIOD);
	struct sampler sampler;
	/* 5.10 lets one more through in each of a second's 250 ticks. */
	__u64 rate = kernel_is_at_least(6, 1) ? 2000 : 2250;
	struct reading reading;

	set_max_rate(2000);
	sample_shared(&sampler, &attr, 0, -1, 0);
	event_spin(sampler.fd, 10 * WORK);
	reading = event_read(sampler.fd);

	EXPECT_TRUE(sampler_balances(&sampler));
	EXPECT_NEAR(sampler.samples, reading.enabled * rate / SEC, 10);
	EXPECT_EQ(reading.value / PERIOD, sampler.samples);
	EXPECT_GT(sampler.throttles, 10);
	EXPECT_EQ(sampler.throttles, sampler.unthrottles);
	EXPECT_EQ(sampler.throttles, event_stats(sampler.fd).throttles);
	EXPECT_NEAR((double)reading.value * reading.enabled / reading.running, 10 * WORK, 10);
}

/* There perf throttles at every overflow, and the counter stands still until the next tick. */
TEST_F(shared, perfs_lowest_limit_leaves_a_frequency_and_a_count_right)
{
	struct perf_event_attr attr = user_cycles(100);
	struct sampler sampler;
	struct reading reading;

	set_max_rate(250);
	attr.freq = 1;
	sample_shared(&sampler, &attr, 0, -1, 0);
	event_spin(sampler.fd, 600 * MSEC);
	reading = event_read(sampler.fd);

	EXPECT_TRUE(sampler_balances(&sampler));
	/* Each period of 10 ms may be followed by a wait of up to one tick. */
	EXPECT_WITHIN(sampler.samples, 600 / 14, 70);
	EXPECT_NEAR((double)reading.value * reading.enabled / reading.running, 600 * MSEC, 5);
}

TEST_F(shared, the_budget_lengthens_the_kernels_period)
{
	struct pmutap_options options = { .counters = PMUTAP_COUNTERS_SHARED, .budget = 5000 };
	struct perf_event_attr attr = user_cycles(PERIOD / 4);
	struct pmutap_stats stats;
	struct sampler sampler;

	sampler_open_with(&sampler, &attr, 0, -1, &options, RING_PAGES);
	event_spin(sampler.fd, 20 * WORK);
	stats = event_stats(sampler.fd);

	EXPECT_TRUE(sampler_balances(&sampler));
	EXPECT_GT(stats.outcomes[PMUTAP_SKIPPED_THROTTLED], stats.triggers / 4);
	EXPECT_NEAR(event_count(sampler.fd), 20 * WORK, 0.01);
	/* Every period is either in a sample's weight or among those that were skipped. */
	EXPECT_NEAR(sampler.periods + (stats.triggers - sampler.samples) * (PERIOD / 4), 20 * WORK, 3);
}

/* Its first period is a guess, which only a sample can put right. */
TEST_F(shared, a_frequency_that_waits_to_be_enabled_makes_no_storm)
{
	struct perf_event_attr attr = user_cycles(1000);
	__u64 alone, beside;

	alone = now_ns();
	spin(5 * WORK);
	alone = now_ns() - alone;

	attr.freq = 1;
	attr.inherit = 1;
	open_shared(&attr, 0, -1, 0);
	spin(WORK);
	beside = now_ns();
	spin(5 * WORK);
	EXPECT_NEAR(now_ns() - beside, alone, is_debug_kernel() ? 25 : 2);
}

TEST_HARNESS_MAIN
