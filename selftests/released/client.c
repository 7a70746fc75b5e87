// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.12
/*
 * A program written against the first release: it sees only that release's
 * headers, and runs on today's module and library.  Each structure lies just
 * before an unmapped page, so that touching a field which it lacks is a fault.
 */
#include "data/5c91683/include/linux/pmutap.h"
#include "data/5c91683/include/pmutap.h"

#include <fcntl.h>
#include <kselftest_harness.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

#define MSEC		1000000
#define PERIODS		50

static void *before_a_hole(const void *content, size_t size)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(pages + page, page, PROT_NONE);
	return memcpy(pages + page - size, content, size);
}

#define SIZED(type, ...) ((struct type *)before_a_hole(					\
	&(struct type){ .size = sizeof(struct type), __VA_ARGS__ }, sizeof(struct type)))

struct sample {
	struct perf_event_header header;
	__u64 period, state;
};

struct sums {
	__u64 samples, time[PMUTAP_THREAD_BLOCKED + 1];
};

static int add_up(const struct perf_event_header *record, void *context)
{
	const struct sample *sample = (const void *)record;
	struct sums *sums = context;

	if (record->type != PERF_RECORD_SAMPLE)
		return 0;
	if (record->size != sizeof(*sample) || sample->state > PMUTAP_THREAD_BLOCKED)
		return -EBADMSG;
	sums->samples++;
	sums->time[sample->state] += sample->period;
	return 0;
}

static __u64 cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000ULL * MSEC + now.tv_nsec;
}

static void work(void)
{
	for (__u64 end = cpu_time() + PERIODS * MSEC; cpu_time() < end;)
		for (int i = 0; i < 10000; i++)
			__asm__ volatile("");
}

#define EXPECT_THE_WORK(ns)					\
	do {							\
		EXPECT_GE(ns, (PERIODS - 2ULL) * MSEC);		\
		EXPECT_LE(ns, (PERIODS + 2ULL) * MSEC);		\
	} while (0)

FIXTURE(released) {
	int device;
	struct perf_event_attr attr;
	struct sums sums;
};

FIXTURE_SETUP(released)
{
	self->device = pmutap_device_open();
	ASSERT_GE(self->device, 0);
	self->attr = (struct perf_event_attr){
		.size = PERF_ATTR_SIZE_VER5,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = MSEC,
		.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT,
		.disabled = 1,
	};
}

FIXTURE_TEARDOWN(released)
{
	close(self->device);
}

TEST_F(released, ioctls)
{
	struct pmutap_info *before = SIZED(pmutap_info), *after = SIZED(pmutap_info);
	struct pmutap_stats *stats = SIZED(pmutap_stats);
	int event;

	ASSERT_EQ(0, ioctl(self->device, PMUTAP_IOC_INFO, before));
	event = ioctl(self->device, PMUTAP_IOC_OPEN,
		      SIZED(pmutap_open, .cpu = -1, .group_fd = -1, .attr = (uintptr_t)&self->attr,
			    .options = (uintptr_t)SIZED(pmutap_options, .budget = PMUTAP_BUDGET_MAX)));
	ASSERT_GE(event, 0);
	ASSERT_EQ(0, ioctl(self->device, PMUTAP_IOC_TASK_ENABLE));
	work();
	ASSERT_EQ(0, ioctl(self->device, PMUTAP_IOC_TASK_DISABLE));
	work();

	ASSERT_EQ(0, ioctl(event, PMUTAP_IOC_STATS, stats));
	EXPECT_EQ(sizeof(*stats), stats->size);
	EXPECT_THE_WORK(stats->triggers * MSEC);
	EXPECT_EQ(stats->triggers, stats->outcomes[PMUTAP_LOST_NO_RING]);
	EXPECT_EQ(stats->triggers, stats->hits_user + stats->hits_kernel);

	ASSERT_EQ(0, ioctl(self->device, PMUTAP_IOC_INFO, after));
	EXPECT_EQ(sizeof(*after), after->size);
	EXPECT_EQ(before->events_opened + 1, after->events_opened);
	EXPECT_GE(after->max_stack, 1024);
	EXPECT_GE(after->max_group, 64);
	EXPECT_GE(after->max_freq, 100000);
}

TEST_F(released, a_refusal_has_its_reason)
{
	static const char blank[PMUTAP_REASON_MAX];
	char *reason = before_a_hole(blank, sizeof(blank));

	EXPECT_EQ(-EINVAL, pmutap_event_open(self->device, &self->attr, 0, -1, -1, 0,
					     SIZED(pmutap_options, .budget = PMUTAP_BUDGET_MIN - 1), reason));
	EXPECT_NE(NULL, strstr(reason, "budget"));
}

TEST_F(released, an_event_and_its_ring)
{
	struct pmutap_options *wall = SIZED(pmutap_options, .clock = PMUTAP_CLOCK_WALL,
					    .flags = PMUTAP_F_WALL_LIGHT, .min_wait = MSEC);
	int event = pmutap_event_open(self->device, &self->attr, 0, -1, -1, 0, wall, NULL);
	struct pmutap_stats *stats = SIZED(pmutap_stats);
	struct pmutap_ring *ring;
	struct iovec span[2];

	ASSERT_GE(event, 0);
	ASSERT_EQ(0, pmutap_device_info(self->device, SIZED(pmutap_info)));
	ASSERT_EQ(0, pmutap_ring_map(event, SIZED(pmutap_ring_opts, .pages = 4), &ring));
	ASSERT_EQ(0, ioctl(event, PERF_EVENT_IOC_ENABLE, 0));
	work();
	usleep(PERIODS * 1000);
	ASSERT_EQ(0, ioctl(event, PERF_EVENT_IOC_DISABLE, 0));

	ASSERT_EQ(0, pmutap_event_stats(event, stats));
	EXPECT_GT(pmutap_ring_peek(ring, span), 0);
	pmutap_ring_release(ring, 0);
	ASSERT_EQ(0, pmutap_ring_read(ring, add_up, &self->sums));
	EXPECT_THE_WORK(self->sums.time[PMUTAP_THREAD_RUNNING]);
	EXPECT_THE_WORK(self->sums.time[PMUTAP_THREAD_BLOCKED]);
	EXPECT_EQ(0, pmutap_ring_peek(ring, span));
	pmutap_ring_unmap(ring);
}

TEST_F(released, a_session)
{
	struct pmutap_stats *stats = SIZED(pmutap_stats);
	struct pmutap_count *count = SIZED(pmutap_count);
	struct pmutap_session *session;
	pid_t pid = getpid();
	int cpu = 0;
	__u64 id;

	ASSERT_EQ(0, pmutap_session_new(self->device,
					SIZED(pmutap_session_opts, .flags = PMUTAP_SESSION_PROCESSES,
					      .pids = &pid, .nr_pids = 1, .cpus = &cpu, .nr_cpus = 1),
					&session));
	ASSERT_EQ(0, pmutap_session_add(session, &self->attr,
					SIZED(pmutap_options, .flags = PMUTAP_F_JITTER), PMUTAP_NO_LEADER));
	EXPECT_STREQ("", pmutap_session_reason(session));
	ASSERT_EQ(0, pmutap_session_map(session, SIZED(pmutap_ring_opts)));
	EXPECT_NE(NULL, pmutap_session_ring(session, 0));
	EXPECT_GE(pmutap_session_fd(session), 0);
	EXPECT_EQ(1, pmutap_session_ids(session, 0, &id, 1));

	ASSERT_EQ(0, pmutap_session_ioctl(session, PMUTAP_ALL_EVENTS, PERF_EVENT_IOC_RESET, 0));
	ASSERT_EQ(0, pmutap_session_enable(session));
	work();
	ASSERT_EQ(0, pmutap_session_disable(session));
	EXPECT_EQ(0, pmutap_session_wait(session, 0));

	ASSERT_EQ(0, pmutap_session_read(session, add_up, &self->sums));
	EXPECT_THE_WORK(self->sums.time[0]);
	ASSERT_EQ(0, pmutap_session_count(session, 0, count));
	EXPECT_THE_WORK(count->value);
	ASSERT_EQ(0, pmutap_session_stats(session, PMUTAP_ALL_EVENTS, stats));
	EXPECT_EQ(self->sums.samples, stats->outcomes[PMUTAP_DELIVERED]);
	pmutap_session_free(session);
}

TEST_HARNESS_MAIN
