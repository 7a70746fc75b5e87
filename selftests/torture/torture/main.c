// SPDX-License-Identifier: GPL-2.0-only
// guests: smp4 arch=arm64 kernel=debug,rt timeout=900
// guests: smp4+pmu-intel+nowatchdog arch=x86_64 kernel=debug timeout=900 suite=extra
// guests: smp4+pmu-amd arch=x86_64 kernel=rt timeout=900
/*
 * Everything at once, for the kernel's checkers to watch.  TORTURE_SEED,
 * TORTURE_SECONDS and TORTURE_RELOADS make other and longer runs.  The seed fixes
 * what each thread does, but not how the threads interleave.
 */
#include <stdlib.h>

#include "harness.h"
#include "torture.h"

#define ROUND_SECONDS	60
#define EXPEDITED	"/sys/kernel/rcu_expedited"

struct arena *arena;

static const char *const deed_names[NR_DEEDS] = {
	"opens", "plain opens", "perf opens", "samples", "balances", "handovers", "births",
	"unplugs", "suspends", "cgroup moves", "wall clocks beside another session's",
	"unwind tables", "plain users' unwind tables",
};

static const char *const source_names[NR_SOURCES] = {
	"direct counters", "shared counters", "the timer", "software events", "the NMI clock",
	"the wall clock", "tracepoints", "sampled page faults",
};

struct role {
	void (*run)(__u64 seed);
	__u64 seed;
	struct child child;
};

static __u64 setting(const char *name, __u64 otherwise)
{
	return getenv(name) ? strtoull(getenv(name), NULL, 0) : otherwise;
}

static void play(void *arg)
{
	struct role *role = arg;

	role->run(role->seed);
}

static bool did_everything(void)
{
	for (int i = 0; i < NR_DEEDS; i++)
		if (!arena->deeds[i])
			return false;
	for (int i = 0; i < NR_SOURCES; i++)
		if (arena->has[i] && !arena->opens_of[i])
			return false;
	return true;
}

/* A turn at the counters lasts until the last one's events have gone, and some have come. */
static void watch_for_a_second(void)
{
	static unsigned long opens_before;
	enum source other = arena->way == DIRECT ? SHARED : DIRECT;

	sleep_ns(SEC);
	if (arena->has[other] && arena->opens_of[arena->way] >= opens_before + 5) {
		opens_before = arena->opens_of[other];
		arena->way = other;
	}
}

/* On a slow host a round goes on until everything has happened at least once. */
static void run_round(__u64 *seed, __u64 seconds)
{
	struct role roles[] = {
		{ .run = run_victims }, { .run = run_power }, { .run = run_cgroups },
		{ .run = run_client }, { .run = run_client }, { .run = run_plain_client },
	};

	arena->stop = false;
	arena->nr_walls = 0;
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		roles[i].seed = random_next(seed) * 31 + 1;
		child_fork(&roles[i].child, play, &roles[i]);
		child_release(&roles[i].child);
	}
	for (__u64 end = now_ns() + seconds * SEC; now_ns() < end;)
		watch_for_a_second();
	for (int patience = 300; patience && !did_everything(); patience--)
		watch_for_a_second();
	arena->stop = true;
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		child_join(&roles[i].child);
}

static __u64 samples_from(enum backend backend)
{
	struct perf_event_attr attr = cpu_clock_attr(MSEC);
	int fd = must(event_open_on(backend, &attr, 0, -1, -1, 0));
	struct ring ring;
	__u64 nr = 0;

	ring_map(&ring, fd, 4);
	event_enable(fd);
	for (int patience = 1000; patience && !ring_pending(&ring); patience--)
		burn_user(2 * MSEC);
	event_disable(fd);
	while (ring_next_of(&ring, PERF_RECORD_SAMPLE))
		nr++;
	ring_unmap(&ring);
	close(fd);
	return nr;
}

static __u64 count_from(enum backend backend)
{
	struct perf_event_attr attr = best_attr(0);
	int fd = must(event_open_on(backend, &attr, 0, -1, -1, 0));
	__u64 count;

	event_spin(fd, 100000);
	count = event_count(fd);
	close(fd);
	return count;
}

static void reload_module(void)
{
	session_end();
	module_remove("pmutap");
	must(-module_try_insert("pmutap", ""));
}

TEST(everything_at_once)
{
	__u64 seed = setting("TORTURE_SEED", 1), left = setting("TORTURE_SECONDS", 20);
	__u64 began, round = 0;

	arena = shared_memory(sizeof(*arena));
	arena->nr_cpus = nr_cpus();
	arena->real_time = is_real_time_kernel();
	find_sources();
	make_cgroups();
	began = now_ns();
	do {
		__u64 seconds = left < ROUND_SECONDS ? left : ROUND_SECONDS;

		/* Clients otherwise spend most of their time waiting for grace periods. */
		must(write_text(EXPEDITED, ++round % 4 ? "1" : "0"));
		run_round(&seed, seconds);
		must(write_text(EXPEDITED, "0"));
		left -= seconds;
		ASSERT_TRUE(events_alive_fall_to(0));
		reload_module();
	} while (left);
	remove_cgroups();

	TH_LOG("%llu opens in 30 minutes, at this rate",
	       arena->deeds[OPENS] * 1800000 / ((now_ns() - began) / MSEC));
	for (int i = 0; i < NR_SOURCES; i++)
		TH_LOG("%lu opens of %s", (unsigned long)arena->opens_of[i], source_names[i]);
	for (int i = 0; i < NR_DEEDS; i++)
		TH_LOG("%lu %s", (unsigned long)arena->deeds[i], deed_names[i]);
	EXPECT_TRUE(did_everything());
	EXPECT_GT(samples_from(ON_MODULE), 0);
	EXPECT_GT(samples_from(ON_PERF), 0);
	EXPECT_GT(count_from(ON_PERF), 0);
}

/* perf keeps counting across it, and each load is put to work before it goes. */
TEST(load_and_unload)
{
	struct perf_event_attr attr = best_attr(0);
	int perf = must(event_open_on(ON_PERF, &attr, 0, -1, -1, 0));
	__u64 last = 0;

	event_enable(perf);
	for (__u64 left = setting("TORTURE_RELOADS", 2); left; left--) {
		ASSERT_GT(count_from(ON_MODULE), 0);
		reload_module();
		ASSERT_GT(event_count(perf), last);
		last = event_count(perf);
	}
}

TEST_HARNESS_MAIN
