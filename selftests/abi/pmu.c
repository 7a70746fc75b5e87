// SPDX-License-Identifier: GPL-2.0-only
// guests: icount arch=arm64 kernel=6.1
// guests: icount unclaimed+icount vhe+icount arch=arm64 kernel=6.12
// guests: pseudo-nmi+icount arch=arm64 kernel=debug
// guests: icount arch=arm64 kernel=5.10,latest
/* The ARMv8 PMU: its counters and events, and sharing it with perf. */
#include <glob.h>

#include "lib/harness.h"
#include "lib/watchdog.h"

#define WORK		(20 * MSEC)
#define MAX_COUNTERS	32

/* Common event numbers, from the Arm architecture. */
#define INST_RETIRED	0x08
#define CPU_CYCLES	0x11

/* The type number of the built-in driver's PMU, or -1 if there is none. */
static long builtin_pmu_type(void)
{
	glob_t paths;
	long type;

	if (glob("/sys/bus/event_source/devices/armv[89]*/type", 0, NULL, &paths))
		return -1;
	type = read_number(paths.gl_pathv[0]);
	globfree(&paths);
	return type;
}

#define REQUIRE_BUILTIN_DRIVER() REQUIRE(builtin_pmu_type() >= 0, "the built-in PMU driver")

static struct perf_event_attr user_attr(__u32 type, __u64 config, __u64 period)
{
	struct perf_event_attr attr = sampling_attr(type, config, period);

	attr.exclude_kernel = 1;
	return attr;
}

static struct perf_event_attr user_cycles(__u64 period)
{
	return user_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, period);
}

static int open_on_perf(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd = event_open_on(ON_PERF, attr, pid, cpu, -1, 0);

	if (fd < 0)
		die("the kernel's perf refuses an event: %s", strerror(-fd));
	return fd;
}

/* What a user-mode event counts of WORK instructions; closes the event. */
static __u64 count_work(int fd)
{
	__u64 count;

	event_spin(fd, WORK);
	count = event_count(fd);
	close(fd);
	return count;
}

/* Pin events to CPU 0 until one finds no counter, and return how many did. */
static int take_all_counters(enum backend backend, int *fds)
{
	struct perf_event_attr attr = user_cycles(0);
	struct reading reading;
	int taken;

	attr.disabled = 0;
	attr.pinned = 1;
	for (taken = 0; taken < MAX_COUNTERS; taken++) {
		fds[taken] = event_open_on(backend, &attr, -1, 0, -1, 0);
		if (fds[taken] < 0)
			break;
		if (!read(fds[taken], &reading, sizeof(reading))) {
			close(fds[taken]);
			break;
		}
	}
	return taken;
}

static int free_counters(enum backend backend)
{
	int fds[MAX_COUNTERS], taken = take_all_counters(backend, fds);

	for (int i = 0; i < taken; i++)
		close(fds[i]);
	return taken;
}

FIXTURE(pmu) {
	bool watchdog;
};

FIXTURE_SETUP(pmu)
{
	REQUIRE_PMU();
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->watchdog = watchdog_stop();
}

FIXTURE_TEARDOWN_PARENT(pmu)
{
	watchdog_restore(self->watchdog);
}

TEST_F(pmu, generic_and_raw_events_are_exact)
{
	struct perf_event_attr attrs[] = {
		user_cycles(0),
		user_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0),
		user_attr(PERF_TYPE_RAW, CPU_CYCLES, 0),
		user_attr(PERF_TYPE_RAW, INST_RETIRED, 0),
	};

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
		EXPECT_WITHIN(count_work(event_open(&attrs[i], 0, -1)), WORK, WORK + 2000);
}

TEST_F(pmu, serves_the_builtin_type_number)
{
	struct perf_event_attr attr = user_attr(builtin_pmu_type(), INST_RETIRED, 0);

	REQUIRE_BUILTIN_DRIVER();
	EXPECT_NEAR(count_work(event_open(&attr, 0, -1)), WORK, 0.01);
}

static bool opens_as_on_perf(__u32 type, __u64 config)
{
	struct perf_event_attr attr = user_attr(type, config, 0);
	int ours = open_errno(&attr, 0, -1, NULL);
	int fd = event_open_on(ON_PERF, &attr, 0, -1, -1, 0);

	if (fd >= 0)
		close(fd);
	if (ours == (fd < 0 ? -fd : 0))
		return true;
	fprintf(stderr, "# event %u:%#llx: errno %d, but perf gives %d\n", type, config, ours, fd);
	return false;
}

TEST_F(pmu, has_the_generic_events_that_perf_has)
{
	REQUIRE_BUILTIN_DRIVER();
	for (int config = 0; config < PERF_COUNT_HW_MAX; config++)
		EXPECT_TRUE(opens_as_on_perf(PERF_TYPE_HARDWARE, config));
}

/* The emulator has no caches, and PMCEID says so. */
TEST_F(pmu, cache_events_follow_the_hardware)
{
	for (int cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++) {
		for (int kind = 0; kind < 2 * PERF_COUNT_HW_CACHE_OP_MAX; kind++) {
			__u64 config = cache | kind / 2 << 8 | kind % 2 << 16;
			struct perf_event_attr attr = user_attr(PERF_TYPE_HW_CACHE, config, 0);

			EXPECT_EQ(ENOENT, open_errno(&attr, 0, -1, NULL));
		}
	}
}

TEST_F(pmu, every_counter_counts)
{
	int fds[MAX_COUNTERS], taken = take_all_counters(default_backend(), fds);

	/* The cycle counter and six others. */
	EXPECT_EQ(7, taken);
	for (int i = 0; i < taken; i++)
		event_reset(fds[i]);
	spin(WORK);
	for (int i = 0; i < taken; i++)
		EXPECT_NEAR(event_count(fds[i]), WORK, 0.1);
}

TEST_F(pmu, counts_and_periods_pass_32_bits)
{
	const __u64 period = (1ULL << 32) + 100 * MSEC, work = period + 100 * MSEC;
	struct perf_event_attr cycles = user_cycles(period);
	struct perf_event_attr instructions = user_attr(PERF_TYPE_RAW, INST_RETIRED, 0);
	struct sampler sampler;
	int fd;

	sampler_open(&sampler, &cycles, 0, -1);
	fd = event_open(&instructions, 0, -1);
	event_enable(fd);
	event_spin(sampler.fd, work);

	EXPECT_NEAR(event_count(fd), work, 0.01);
	EXPECT_NEAR(event_count(sampler.fd), work, 0.01);
	EXPECT_EQ(1, sampler_drain(&sampler));
	EXPECT_EQ(period, sampler.periods);
	EXPECT_TRUE(sampler_balances(&sampler));
}

/* Under VHE this needs the EL2 filter bit. */
TEST_F(pmu, counts_the_kernel_at_its_exception_level)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_RAW, INST_RETIRED);
	__u64 used;
	int fd;

	attr.exclude_user = 1;
	attr.exclude_hv = 1;
	attr.exclude_guest = 1;
	fd = event_open(&attr, 0, -1);
	used = cpu_time_ns();
	event_enable(fd);
	burn_kernel(longer_if_debug(WORK / 4, 20));
	spin(WORK);
	event_disable(fd);
	EXPECT_NEAR(event_count(fd), cpu_time_ns() - used - WORK, 10);
}

TEST_F(pmu, overflows_interrupt)
{
	struct perf_event_attr attr = user_cycles(WORK / 100);
	struct sampler sampler;

	sampler_open(&sampler, &attr, 0, -1);
	event_spin(sampler.fd, WORK);
	EXPECT_WITHIN(sampler_drain(&sampler), 99, 100);
	EXPECT_NEAR(event_count(sampler.fd), WORK, 0.01);
	/* The interrupt is the module's own only if no other driver has it. */
	EXPECT_EQ(builtin_pmu_type() < 0, file_contains("/proc/interrupts", "pmutap"));
	EXPECT_TRUE(sampler_balances(&sampler));
}

/*
 * Under --icount only the cycle counter interrupts on time.  So in these tests
 * the event that samples comes first and is a CPU's, which keeps that counter.
 */
TEST_F(pmu, perf_counts_beside_our_samples)
{
	struct perf_event_attr ours = user_cycles(WORK / 100), theirs = user_cycles(0);
	struct sampler sampler;

	REQUIRE_BUILTIN_DRIVER();
	sampler_open(&sampler, &ours, -1, 0);
	event_enable(sampler.fd);
	/* perf stops and starts the whole PMU at each of its opens and closes. */
	for (int i = 0; i < 3; i++)
		EXPECT_NEAR(count_work(open_on_perf(&theirs, 0, -1)), WORK, 0.01);
	spin(WORK);
	EXPECT_NEAR(sampler_drain(&sampler), 400, 1);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(pmu, we_count_beside_perfs_samples)
{
	struct perf_event_attr ours = user_cycles(0), theirs = user_cycles(WORK / 100);
	struct sampler sampler;

	REQUIRE_BUILTIN_DRIVER();
	sampler_attach(&sampler, &theirs, open_on_perf(&theirs, -1, 0), RING_PAGES);
	event_enable(sampler.fd);
	spin(WORK);
	EXPECT_NEAR(count_work(event_open(&ours, 0, -1)), WORK, 0.01);
	spin(WORK);
	EXPECT_NEAR(sampler_drain(&sampler), 300, 1);
}

/* perf's overflow is late, so both flags are set in one interrupt. */
TEST_F(pmu, neither_takes_the_others_overflow)
{
	struct perf_event_attr attr = user_cycles(WORK / 100);
	struct sampler ours, theirs;

	REQUIRE_BUILTIN_DRIVER();
	sampler_open(&ours, &attr, -1, 0);
	event_enable(ours.fd);
	attr.sample_period = WORK / 20;
	sampler_attach(&theirs, &attr, open_on_perf(&attr, 0, -1), RING_PAGES);
	event_spin(theirs.fd, 5 * WORK);

	EXPECT_NEAR(sampler_drain(&ours), 500, 1);
	EXPECT_NEAR(sampler_drain(&theirs), 100, 2);
	EXPECT_TRUE(sampler_balances(&ours));
}

TEST_F(pmu, counters_are_held_only_while_an_event_is_open)
{
	struct perf_event_attr attr = user_cycles(WORK / 100);
	struct sampler sampler;
	int all, fd;

	REQUIRE_BUILTIN_DRIVER();
	all = free_counters(ON_PERF);
	EXPECT_EQ(7, all);

	attr.pinned = 1;
	fd = event_open(&attr, -1, 0);
	event_enable(fd);
	EXPECT_EQ(all - 1, free_counters(ON_PERF));
	close(fd);
	EXPECT_EQ(all, free_counters(ON_PERF));

	sampler_attach(&sampler, &attr, open_on_perf(&attr, 0, -1), RING_PAGES);
	event_spin(sampler.fd, WORK);
	EXPECT_WITHIN(sampler_drain(&sampler), 99, 100);
}

TEST_F(pmu, perfs_pinned_events_go_before_ours_that_can_take_turns)
{
	struct perf_event_attr attr = user_cycles(0);
	int ours[7], theirs[2];

	REQUIRE_MODULE();
	REQUIRE_BUILTIN_DRIVER();
	attr.disabled = 0;
	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		ours[i] = event_open(&attr, -1, 0);
	attr.pinned = 1;
	theirs[0] = open_on_perf(&attr, -1, 0);
	theirs[1] = open_on_perf(&attr, 0, -1);
	for (int i = 0; i < 5; i++) {
		spin(WORK);
		sleep_ns(MSEC);
	}

	for (size_t i = 0; i < ARRAY_SIZE(theirs); i++)
		EXPECT_NEAR(event_count(theirs[i]), 5 * WORK, 0.1);
	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		EXPECT_NEAR(event_count(ours[i]), 5 * WORK * 5 / 7, 15);
}

/* Perf is in the middle of adding the member's counter when the group is evicted for it. */
TEST_F(pmu, a_group_may_be_evicted_for_its_own_shared_member)
{
	struct pmutap_options shared = { .counters = PMUTAP_COUNTERS_SHARED };
	struct perf_event_attr attr = user_cycles(0);
	struct open_request member = { &attr, 0, -1, -1, 0, &shared };
	int fd;

	REQUIRE_MODULE();
	REQUIRE_BUILTIN_DRIVER();
	attr.disabled = 0;
	member.group_fd = event_open(&attr, 0, -1);
	fd = must(event_request(ON_MODULE, &member));
	for (int i = 0; i < 6; i++)
		event_open(&attr, 0, -1);
	for (int i = 0; i < 20; i++) {
		spin(WORK / 10);
		sleep_ns(MSEC);
	}
	EXPECT_WITHIN(event_count(member.group_fd), WORK / 2, 2 * WORK + MSEC);
	EXPECT_NEAR(event_count(fd), event_count(member.group_fd), 1);
}

TEST_F(pmu, busy_while_perf_holds_every_counter)
{
	struct pmutap_options direct = { .counters = PMUTAP_COUNTERS_DIRECT };
	struct perf_event_attr attr = user_cycles(0);
	int fds[MAX_COUNTERS], taken;

	REQUIRE_MODULE();
	REQUIRE_BUILTIN_DRIVER();
	taken = take_all_counters(ON_PERF, fds);
	EXPECT_EQ(EBUSY, open_errno(&attr, -1, 0, &direct));
	EXPECT_NE(NULL, strstr(last_reason(), "perf"));

	close(fds[--taken]);
	EXPECT_NEAR(count_work(event_open(&attr, -1, 0)), WORK, 0.1);
	while (taken--)
		EXPECT_NEAR(event_count(fds[taken]), WORK, 5);
}

TEST_HARNESS_MAIN
