// SPDX-License-Identifier: GPL-2.0-only
// guests: smp kernel=6.1,6.12,debug
/* PMUTAP_IOC_READ, and the reads that need no other CPU. */
#include "lib/harness.h"

#define NR	6

static int read_many(const int *fds, unsigned int nr, void *readings, size_t reading_size)
{
	const struct pmutap_read request = {
		.size = sizeof(request),
		.nr = nr,
		.reading_size = reading_size,
		.fds = (uintptr_t)fds,
		.readings = (uintptr_t)readings,
	};

	return errno_of(ioctl(fds[0], PMUTAP_IOC_READ, &request));
}

FIXTURE(many) {
	int fds[NR];	/* half on CPU 0, then half on CPU 1 */
	struct pmutap_reading got[NR];
};

FIXTURE_SETUP(many)
{
	REQUIRE_MODULE();
	REQUIRE_CPUS(2);
	pin_to_cpu(0);
	for (int i = 0; i < NR; i++) {
		struct perf_event_attr attr = i % 2 ? cpu_clock_attr(0) : best_attr(0);

		self->fds[i] = event_open(&attr, -1, i >= NR / 2);
		event_enable(self->fds[i]);
	}
}

FIXTURE_TEARDOWN(many)
{
}

TEST_F(many, each_lies_between_two_plain_reads)
{
	struct reading before[NR];

	EXPECT_NE(0, module_info().features & PMUTAP_FEATURE_READ);
	for (int i = 0; i < NR; i++)
		before[i] = event_read(self->fds[i]);
	spin(MSEC);
	ASSERT_EQ(0, read_many(self->fds, NR, self->got, sizeof(*self->got)));
	for (int i = 0; i < NR; i++) {
		struct reading after = event_read(self->fds[i]);

		EXPECT_EQ(sizeof(*self->got), self->got[i].size);
		EXPECT_EQ(0, self->got[i].flags);
		EXPECT_WITHIN(self->got[i].value, before[i].value + 1, after.value);
		EXPECT_WITHIN(self->got[i].enabled, before[i].enabled + 1, after.enabled);
		EXPECT_WITHIN(self->got[i].running, before[i].running + 1, after.running);
	}
}

TEST_F(many, neighbours_on_a_cpu_share_one_command)
{
	__u64 queued = module_info().commands_queued;

	ASSERT_EQ(0, read_many(self->fds, NR, self->got, sizeof(*self->got)));
	EXPECT_EQ(queued + 1, module_info().commands_queued);
}

TEST_F(many, a_disabled_event_disturbs_no_cpu)
{
	int fd = self->fds[NR - 1];
	struct reading running = event_read(fd), stopped;
	__u64 queued;

	event_disable(fd);
	queued = module_info().commands_queued;
	stopped = event_read(fd);
	ASSERT_EQ(0, read_many(&fd, 1, self->got, sizeof(*self->got)));
	EXPECT_EQ(queued, module_info().commands_queued);
	EXPECT_GT(stopped.value, running.value);
	EXPECT_EQ(stopped.value, self->got[0].value);
	EXPECT_EQ(stopped.enabled, self->got[0].enabled);

	event_enable(fd);
	EXPECT_GT(event_count(fd), stopped.value);
}

TEST_F(many, inherited_events_and_members_give_their_own_sums)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	struct perf_event_attr clock = cpu_clock_attr(0);
	__u64 group[3];
	int fds[3];

	attr.inherit = 1;
	fds[0] = event_open(&attr, 0, -1);
	attr.inherit = 0;
	attr.read_format = PERF_FORMAT_GROUP;
	fds[1] = event_open(&attr, 0, -1);
	clock.disabled = 0;
	fds[2] = event_open_member(&clock, 0, -1, fds[1]);
	event_enable(fds[0]);
	event_enable(fds[1]);
	ASSERT_EQ(0, shell("sleep 0.01"));
	sleep_ns(MSEC);
	event_disable(fds[1]);
	event_disable(fds[0]);

	ASSERT_EQ(0, read_many(fds, 3, self->got, sizeof(*self->got)));
	ASSERT_EQ(sizeof(group), read(fds[1], group, sizeof(group)));
	EXPECT_EQ(event_count(fds[0]), self->got[0].value);
	EXPECT_GT(self->got[0].value, self->got[1].value);
	EXPECT_EQ(group[1], self->got[1].value);
	EXPECT_EQ(group[2], self->got[2].value);
	EXPECT_NE(0, group[2]);
}

TEST_F(many, readings_may_be_older_or_newer)
{
	__u64 words[2][8];

	memset(words, 0xff, sizeof(words));
	ASSERT_EQ(0, read_many(self->fds, 2, words, sizeof(*words)));
	EXPECT_EQ(sizeof(struct pmutap_reading), words[1][0]);
	EXPECT_EQ(~0ULL, words[0][5]);

	memset(words, 0xff, sizeof(words));
	ASSERT_EQ(0, read_many(self->fds, 2, words, 2 * sizeof(__u64)));
	EXPECT_EQ(2 * sizeof(__u64), words[0][2]);
	EXPECT_EQ(~0ULL, words[0][4]);
}

TEST_F(many, nonsense_is_refused)
{
	static struct pmutap_reading readings[PMUTAP_MAX_READ];
	static int same[PMUTAP_MAX_READ + 1];
	struct perf_event_attr attr = cpu_clock_attr(0);
	const int strangers[] = { -1, session_fd(), must(event_open_on(ON_PERF, &attr, 0, -1, -1, 0)) };

	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++)
		EXPECT_EQ(EBADF, read_many((int[]){ self->fds[0], strangers[i] }, 2, readings,
					   sizeof(*readings)));
	EXPECT_EQ(EFAULT, read_many(self->fds, NR, NULL, sizeof(*readings)));
	EXPECT_EQ(EINVAL, read_many(self->fds, NR, readings, 0));
	EXPECT_EQ(0, read_many(self->fds, 0, NULL, sizeof(*readings)));

	for (size_t i = 0; i < ARRAY_SIZE(same); i++)
		same[i] = self->fds[NR - 1];
	EXPECT_EQ(E2BIG, read_many(same, PMUTAP_MAX_READ + 1, readings, sizeof(*readings)));
	EXPECT_EQ(0, read_many(same, PMUTAP_MAX_READ, readings, sizeof(*readings)));
	EXPECT_EQ(readings[0].value, readings[PMUTAP_MAX_READ - 1].value);
}

/* The first holds the whole PMU. */
TEST_F(many, a_pinned_event_without_a_counter_is_marked)
{
	const struct pmutap_options direct = { .counters = PMUTAP_COUNTERS_DIRECT };
	struct perf_event_attr attr = best_attr(0);
	int fds[2];

	REQUIRE_PMU();
	for (int i = 0; i < NR; i++)
		event_disable(self->fds[i]);
	attr.pinned = 1;
	attr.exclusive = 1;
	for (int i = 0; i < 2; i++) {
		fds[i] = event_open_with(&attr, -1, 1, &direct);
		event_enable(fds[i]);
	}
	ASSERT_EQ(0, read_many(fds, 2, self->got, sizeof(*self->got)));
	EXPECT_EQ(0, self->got[0].flags);
	EXPECT_EQ(PMUTAP_READING_FAILED, self->got[1].flags);
}

TEST_HARNESS_MAIN
