// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.1,6.12,latest,debug,rt
/* The kernel's own events in the module's rings: tracepoints and page faults. */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>

#include "lib/harness.h"

#define TIMES	50

static struct perf_event_attr tracepoint_attr(const char *name, __u64 period)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_TRACEPOINT, tracepoint_id(name), period);

	attr.sample_type |= PERF_SAMPLE_RAW;
	return attr;
}

static void rename_often(void *unused)
{
	char name[16];

	for (int i = 0; i < TIMES; i++) {
		snprintf(name, sizeof(name), "name %d", i);
		must(prctl(PR_SET_NAME, name));
	}
}

static void sleep_often(void *unused)
{
	for (int i = 0; i < TIMES; i++)
		sleep_ns(100 * MSEC);
}

TEST(raw_data_is_perfs)
{
	struct perf_event_attr attr = tracepoint_attr("task/task_rename", 1);
	struct sampler ours, theirs;
	struct sample other;

	sampler_open(&ours, &attr, 0, -1);
	sampler_attach(&theirs, &attr, must(event_open_on(ON_PERF, &attr, 0, -1, -1, 0)), RING_PAGES);
	event_enable(ours.fd);
	event_enable(theirs.fd);
	rename_often(NULL);

	for_each_sample(&ours, sample) {
		ASSERT_TRUE(sampler_next(&theirs, &other));
		ASSERT_EQ(other.raw_size, sample.raw_size);
		EXPECT_EQ(0, memcmp(other.raw, sample.raw, sample.raw_size));
		EXPECT_EQ(other.ip, sample.ip);
		EXPECT_EQ(1, sample.period);
	}
	EXPECT_EQ(TIMES, ours.samples);
	EXPECT_EQ(TIMES, event_count(ours.fd));
	EXPECT_TRUE(event_stats(ours.fd).flags & PMUTAP_STATS_SHARED);
	EXPECT_TRUE(sampler_balances(&ours));
}

TEST(children_are_followed_and_a_period_holds)
{
	struct perf_event_attr attr = tracepoint_attr("task/task_rename", 5);
	struct sampler sampler;

	attr.inherit = 1;
	pin_to_cpu(0);
	sampler_open(&sampler, &attr, 0, 0);
	rename_often(NULL);
	event_enable(sampler.fd);
	run_in_child(rename_often, NULL);
	run_in_thread(rename_often, NULL);
	EXPECT_EQ(2 * TIMES, event_count(sampler.fd));
	EXPECT_EQ(2 * TIMES / 5, sampler_drain(&sampler));
	EXPECT_TRUE(sampler_balances(&sampler));
}

/* The module's own hook is on this tracepoint too, and stops the task's events. */
TEST(a_task_sees_its_own_switches_with_their_stacks)
{
	struct perf_event_attr attr = tracepoint_attr("sched/sched_switch", 1);
	struct perf_event_attr plain = tracepoint_attr("sched/sched_switch", 0);
	struct sampler sampler;
	int theirs;

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	sampler_open(&sampler, &attr, 0, -1);
	theirs = must(event_open_on(ON_PERF, &plain, 0, -1, -1, 0));
	event_enable(theirs);
	event_enable(sampler.fd);
	sleep_often(NULL);
	event_disable(sampler.fd);

	for_each_sample(&sampler, sample) {
		EXPECT_EQ(gettid(), sample.tid);
		EXPECT_GE(sample_frames(&sample, PERF_CONTEXT_KERNEL).nr, 3);
		EXPECT_GE(sample_frames(&sample, PERF_CONTEXT_USER).nr, 1);
	}
	EXPECT_WITHIN(sampler.samples, TIMES, event_count(theirs));
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST(a_hit_weighs_what_it_counts)
{
	struct perf_event_attr attr = tracepoint_attr("sched/sched_stat_runtime", 1);
	struct sampler sampler;

	pin_to_cpu(0);
	sampler_open(&sampler, &attr, -1, 0);
	event_spin(sampler.fd, 50 * MSEC);
	EXPECT_TRUE(sampler_balances(&sampler));
	EXPECT_GE(event_count(sampler.fd), 40 * MSEC);
	EXPECT_EQ(event_count(sampler.fd), sampler.periods);
}

/* The module owns the CPU while it starts the timer of a clock. */
TEST(hits_in_the_modules_own_code_are_counted_as_skipped)
{
	struct perf_event_attr attr = tracepoint_attr("timer/hrtimer_start", 1);
	struct perf_event_attr clock = cpu_clock_attr(SEC);
	struct sampler sampler;

	sampler_open(&sampler, &attr, 0, -1);
	event_enable(sampler.fd);
	event_enable(event_open(&clock, 0, -1));
	EXPECT_TRUE(sampler_balances(&sampler));
	EXPECT_EQ(1, event_outcome(sampler.fd, PMUTAP_SKIPPED_BUSY));
	EXPECT_EQ(event_count(sampler.fd), event_stats(sampler.fd).triggers);
}

/* Such a hit is noticed only at the next one, which must not seem to follow it at once. */
TEST(hits_in_the_modules_own_code_leave_a_frequency_right)
{
	struct perf_event_attr attr = tracepoint_attr("timer/hrtimer_start", 1000);
	struct perf_event_attr clock = cpu_clock_attr(SEC);
	int ours = event_open(&clock, 0, -1), plain = must(timerfd_create(CLOCK_MONOTONIC, 0));
	const struct itimerspec later = { .it_value.tv_sec = 100 };
	struct sampler sampler;

	REQUIRE_EXACT_TIME();
	attr.freq = 1;
	sampler_open(&sampler, &attr, 0, -1);
	event_enable(sampler.fd);
	for (__u64 end = now_ns() + 200 * MSEC; now_ns() < end;) {
		event_spin(ours, 50 * USEC);
		must(timerfd_settime(plain, 0, &later, NULL));
		spin(50 * USEC);
	}
	EXPECT_TRUE(sampler_balances(&sampler));
	EXPECT_GT(event_outcome(sampler.fd, PMUTAP_SKIPPED_BUSY), 0);
	EXPECT_NEAR(event_stats(sampler.fd).triggers, 200, 25);
}

TEST(one_ring_takes_a_tracepoint_and_a_clock)
{
	struct perf_event_attr attr = tracepoint_attr("task/task_rename", 1);
	struct perf_event_attr clock = cpu_clock_attr(MSEC);
	struct sampler sampler;
	__u64 renames = 0;
	int fd;

	attr.sample_type |= PERF_SAMPLE_ID;
	clock.sample_type = attr.sample_type;
	sampler_open(&sampler, &clock, 0, -1);
	fd = event_open(&attr, 0, -1);
	EXPECT_FALSE(event_stats(fd).flags & PMUTAP_STATS_MAPPED);
	must(ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, sampler.fd));
	EXPECT_TRUE(event_stats(fd).flags & PMUTAP_STATS_MAPPED);

	event_enable(fd);
	event_enable(sampler.fd);
	rename_often(NULL);
	spin(10 * MSEC);
	event_disable(sampler.fd);
	for_each_sample(&sampler, sample)
		renames += sample.id == event_id(fd);
	EXPECT_EQ(TIMES, renames);
	EXPECT_TRUE(stats_balance(sampler.fd, sampler.samples - TIMES));
	EXPECT_GE(sampler.samples, TIMES + 10);
}

static KNOWN_CODE(touch) void touch(char *page)
{
	*page = 1;
}

TEST(each_page_fault_is_sampled_with_its_address)
{
	struct perf_event_attr attr = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	char *pages = mmap(NULL, TIMES * page_size(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct sampler sampler;
	size_t seen = 0;
	char scratch;

	attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN;
	sampler_open(&sampler, &attr, 0, -1);
	touch(&scratch);
	event_enable(sampler.fd);
	for (int i = 0; i < TIMES; i++)
		touch(pages + i * page_size());
	event_disable(sampler.fd);

	for_each_sample(&sampler, sample) {
		if (!IN_CODE(touch, sample.ip))
			continue;
		EXPECT_EQ((uintptr_t)pages + seen * page_size(), sample.addr);
		EXPECT_GE(sample_frames(&sample, PERF_CONTEXT_USER).nr, 2);
		seen++;
	}
	EXPECT_EQ(TIMES, seen);
	EXPECT_EQ(event_count(sampler.fd), sampler.samples);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST(what_a_kernel_counter_cannot_do_is_refused)
{
	struct perf_event_attr attr = tracepoint_attr("sched/sched_switch", 1);
	int fd = event_open(&attr, 0, -1);

	EXPECT_EQ(EOPNOTSUPP, errno_of(ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "prev_pid == 1")));
	EXPECT_EQ(EOPNOTSUPP, errno_of(ioctl(fd, PERF_EVENT_IOC_SET_BPF, 0)));
	attr.config = 60000;
	EXPECT_EQ(ENOENT, open_errno(&attr, 0, -1, NULL));
	EXPECT_NE(NULL, strstr(last_reason(), "tracefs"));
}

TEST_HARNESS_MAIN
