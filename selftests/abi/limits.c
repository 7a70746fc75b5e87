// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
/* The stated limits hold, and no user can take a CPU or its memory. */
#include <signal.h>
#include <sys/resource.h>

#include "lib/harness.h"

#define MEGABYTE	(1 << 20)

FIXTURE(limits) {
	struct perf_event_attr attr;
	struct pmutap_info info;
};

FIXTURE_SETUP(limits)
{
	const struct rlimit files = { 8192, 8192 }, locked = { 64 << 10, 64 << 10 };

	REQUIRE_MODULE();
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	must(setrlimit(RLIMIT_NOFILE, &files));
	must(setrlimit(RLIMIT_MEMLOCK, &locked));
	self->info = module_info();
	self->attr = cpu_clock_attr(MSEC);
	self->attr.exclude_kernel = 1;
}

FIXTURE_TEARDOWN(limits)
{
}

TEST_F(limits, frequency)
{
	self->attr.freq = 1;
	self->attr.sample_freq = self->info.max_freq;
	EXPECT_EQ(0, open_errno(&self->attr, 0, -1, NULL));
	self->attr.sample_freq++;
	EXPECT_EQ(EINVAL, open_errno(&self->attr, 0, -1, NULL));
	EXPECT_STRNE("", last_reason());
}

TEST_F(limits, chain_depth)
{
	self->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	self->attr.sample_max_stack = self->info.max_stack;
	EXPECT_EQ(0, open_errno(&self->attr, 0, -1, NULL));
	self->attr.sample_max_stack++;
	EXPECT_EQ(EOVERFLOW, open_errno(&self->attr, 0, -1, NULL));
	EXPECT_STRNE("", last_reason());
}

TEST_F(limits, group_size)
{
	int leader = event_open(&self->attr, 0, -1), last = -1;

	for (__u32 size = 1; size < self->info.max_group; size++)
		last = event_open_member(&self->attr, 0, -1, leader);
	EXPECT_EQ(-E2BIG, event_open_on(ON_MODULE, &self->attr, 0, -1, leader, 0));
	EXPECT_STRNE("", last_reason());
	close(last);
	event_open_member(&self->attr, 0, -1, leader);
}

static int map_errno(struct perf_event_attr *attr, struct ring *ring, size_t bytes)
{
	int fd = event_open(attr, 0, -1);
	int error = ring_try_map(ring, fd, bytes / page_size(), PROT_READ | PROT_WRITE);

	close(fd);
	return error;
}

TEST_F(limits, ring_size)
{
	__u64 began = now_ns();
	struct ring ring;

	EXPECT_EQ(ENOMEM, map_errno(&self->attr, &ring, 2 * self->info.max_ring_bytes));
	EXPECT_LT(now_ns() - began, 50 * MSEC);
}

/* Open until refused; returns how many there were, and leaves errno's reason. */
static int open_all_events(struct perf_event_attr *attr, int *error)
{
	int opened = 0, fd;

	while ((fd = event_try(attr, 0, -1, NULL)) >= 0)
		opened++;
	*error = -fd;
	return opened;
}

TEST_F(limits, events_on_one_task)
{
	int error;

	become_user(PLAIN_UID);
	EXPECT_WITHIN(open_all_events(&self->attr, &error), 100, 4096);
	EXPECT_EQ(ENOSPC, error);
	EXPECT_STRNE("", last_reason());
}

TEST_F(limits, events_of_one_user)
{
	const int each = 128, threads = self->info.max_events / each;
	struct thread *crowd = calloc(threads, sizeof(*crowd));
	int fd = -1;

	ASSERT_TRUE(events_alive_fall_to(0));
	become_user(PLAIN_UID);
	self->attr.inherit = 1;
	for (int i = 0; i < each; i++)
		fd = event_open(&self->attr, 0, -1);
	for (int i = 0; i < threads; i++)
		thread_start(&crowd[i], body_sleep_forever, NULL);

	/* The last thread was one too many. */
	EXPECT_EQ(self->info.max_events, module_info().events_alive);
	EXPECT_EQ(1, event_stats(fd).inherit_failures);
	EXPECT_EQ(EMFILE, open_errno(&self->attr, 0, -1, NULL));
	EXPECT_STRNE("", last_reason());
}

/* Map small rings until refused, and return how many bytes that was. */
static size_t map_all_rings(struct perf_event_attr *attr, struct ring *last)
{
	const size_t size = 16 * page_size();
	size_t total = 0;
	int error;

	while (!(error = map_errno(attr, last, size)) && total < 32 * MEGABYTE)
		total += size;
	if (error != EPERM)
		die("after %zu bytes of rings: %s", total, strerror(error));
	return total;
}

static void map_no_more_than_the_rlimit(void *attr)
{
	struct ring ring;

	if (map_all_rings(attr, &ring) > 64 << 10)
		die("a second process got a second allowance");
}

TEST_F(limits, rings_are_charged_to_the_user)
{
	struct ring ring;

	/* Root may lock what it likes. */
	ASSERT_EQ(0, map_errno(&self->attr, &ring, 4 * MEGABYTE));
	become_user(PLAIN_UID);
	EXPECT_EQ(EPERM, map_errno(&self->attr, &ring, 4 * MEGABYTE));

	/* As in perf, half a megabyte for each CPU comes on top of the rlimit. */
	EXPECT_WITHIN(map_all_rings(&self->attr, &ring), 64 << 10, MEGABYTE * nr_cpus());
	run_in_child(map_no_more_than_the_rlimit, &self->attr);
	ring_unmap(&ring);
	EXPECT_EQ(0, map_errno(&self->attr, &ring, 16 * page_size()));
}

/* Many sessions, each with the largest budget and the smallest period. */
TEST_F(limits, no_user_can_stall_a_cpu)
{
	struct pmutap_options greedy = { .budget = PMUTAP_BUDGET_MAX };
	int sessions[64], fds[ARRAY_SIZE(sessions)];
	const __u64 work = 100 * MSEC;
	__u64 elapsed;

	for (size_t i = 0; i < ARRAY_SIZE(sessions); i++)
		sessions[i] = must(open(PMUTAP_DEVICE, O_RDWR));
	become_user(PLAIN_UID);
	for (size_t i = 0; i < ARRAY_SIZE(sessions); i++) {
		struct perf_event_attr attr = i < 4 ? best_attr(1) : cpu_clock_attr(1);

		attr.exclude_kernel = 1;
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		must(dup2(sessions[i], session_fd()));
		fds[i] = event_open_with(&attr, 0, -1, &greedy);
	}

	must(ioctl(session_fd(), PMUTAP_IOC_TASK_ENABLE));
	/*
	 * The sessions spend their savings at once, and all pause until they have paid their debts.
	 * How soon they take turns again is chance, so nothing is expected of this time.
	 */
	for (__u64 start = now_ns(); now_ns() - start < 400 * MSEC;)
		spin_deep(100, work / 10);
	elapsed = now_ns();
	spin_deep(100, work);
	elapsed = now_ns() - elapsed;
	must(ioctl(session_fd(), PMUTAP_IOC_TASK_DISABLE));
	/* Together they may take 60%.  If they took little, that would prove nothing. */
	TH_LOG("they took %.1f%%", 100.0 * (elapsed - work) / elapsed);
	EXPECT_WITHIN(100.0 * (elapsed - work) / elapsed, 20, 60);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		EXPECT_GT(event_stats(fds[i]).throttles, 0);
		EXPECT_TRUE(stats_balance(fds[i], 0));
	}
}

/* Whether an overflow's signal arrives, with this thread's process or its group as the owner. */
static bool signal_arrives(struct perf_event_attr *attr, pid_t owner)
{
	const struct timespec at_once = {};
	int fd = event_open(attr, 0, -1);
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGIO);
	must(sigprocmask(SIG_BLOCK, &set, NULL));
	must(fcntl(fd, F_SETOWN, owner));
	must(fcntl(fd, F_SETFL, O_ASYNC));
	event_spin(fd, 5 * MSEC);
	close(fd);
	return sigtimedwait(&set, NULL, &at_once) == SIGIO;
}

TEST_F(limits, only_the_privileged_signal_a_process_group)
{
	must(setpgid(0, 0));
	EXPECT_TRUE(signal_arrives(&self->attr, -getpid()));
	become_user(PLAIN_UID);
	EXPECT_TRUE(signal_arrives(&self->attr, getpid()));
	EXPECT_FALSE(signal_arrives(&self->attr, -getpid()));
}

TEST_F(limits, wall_clocks_on_one_process)
{
	struct pmutap_options wall = { .clock = PMUTAP_CLOCK_WALL, .flags = PMUTAP_F_PROCESS };

	for (int i = 0; i < 4; i++)
		event_open_with(&self->attr, 0, 0, &wall);
	EXPECT_EQ(ENOSPC, open_errno(&self->attr, 0, 0, &wall));
}

#define DUMP_BYTES	(60 << 10)
#define NR_SLEEPERS	2400

static void sleep_on_a_full_stack(void *unused)
{
	char filler[DUMP_BYTES];

	explicit_bzero(filler, sizeof(filler));
	body_sleep_forever(filler);
}

static __s64 memory_available(void)
{
	char text[4096];

	must(read_text("/proc/meminfo", text, sizeof(text)));
	return strtoll(strstr(text, "MemAvailable:") + strlen("MemAvailable:"), NULL, 10) << 10;
}

TEST_F(limits, stacks_kept_for_the_wall_clock)
{
	struct pmutap_options wall = {
		.clock = PMUTAP_CLOCK_WALL, .flags = PMUTAP_F_PROCESS, .idle_period = 1000 * SEC,
	};
	struct perf_event_attr keeps_contexts = dummy_attr();
	struct thread *crowd = calloc(NR_SLEEPERS, sizeof(*crowd));
	__s64 before;
	int fd;

	become_user(PLAIN_UID);
	keeps_contexts.inherit = 1;
	keeps_contexts.exclude_kernel = 1;
	event_open(&keeps_contexts, 0, -1);
	for (int i = 0; i < NR_SLEEPERS; i++)
		thread_start(&crowd[i], sleep_on_a_full_stack, NULL);

	self->attr.sample_type |= PERF_SAMPLE_STACK_USER;
	self->attr.sample_stack_user = DUMP_BYTES;
	fd = event_open_with(&self->attr, 0, 0, &wall);
	before = memory_available();
	event_enable(fd);
	event_disable(fd);
	/* All the stacks would take 150 MiB. */
	EXPECT_WITHIN(before - memory_available(), 48 * MEGABYTE, 80 * MEGABYTE);
	close(fd);
	EXPECT_LT(before - memory_available(), 24 * MEGABYTE);
}

TEST_HARNESS_MAIN
