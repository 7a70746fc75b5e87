// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.12
// guests: icount arch=arm64 kernel=6.1
/* libpmutap, on the module and on the kernel's perf. */
#include <errno.h>
#include <pmutap.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "harness.h"

#define PERIOD	(100 * USEC)

/* Forty bytes, so that records straddle the end of a ring. */
struct plain_sample {
	struct perf_event_header header;
	__u64 ip;
	__u32 pid, tid;
	__u64 time, period;
};

struct seen {
	size_t samples, wrong, stop_at;
	__u64 first, last;
	pid_t pid;
};

static int look(const struct perf_event_header *record, void *context)
{
	const struct plain_sample *sample = (const void *)record;
	struct seen *seen = context;

	if (record->type != PERF_RECORD_SAMPLE)
		return 0;
	seen->wrong += record->size != sizeof(*sample) || sample->period != PERIOD ||
		       (pid_t)sample->pid != (seen->pid ?: getpid()) || sample->time <= seen->last;
	seen->first = seen->first ?: sample->time;
	seen->last = sample->time;
	return ++seen->samples == seen->stop_at ? 42 : 0;
}

static struct perf_event_attr clock_attr(void)
{
	return sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, PERIOD);
}

static struct pmutap_session *session_on(int device, pid_t pid, __u32 flags)
{
	int cpu = 0;
	struct pmutap_session_opts opts = { sizeof(opts), flags, &pid, 1, &cpu, 1 };
	struct pmutap_session *session;

	must(pmutap_session_new(device, &opts, &session));
	return session;
}

FIXTURE(library) {
	int device;
	int event;
	struct pmutap_ring *ring;
};

FIXTURE_VARIANT(library) {
	bool module;
};

FIXTURE_VARIANT_ADD(library, module) { true };
FIXTURE_VARIANT_ADD(library, perf) { false };

FIXTURE_SETUP(library)
{
	self->device = variant->module ? must(pmutap_device_open()) : PMUTAP_KERNEL_PERF;
}

FIXTURE_TEARDOWN(library)
{
	pmutap_ring_unmap(self->ring);
}

static void map_one_page(FIXTURE_DATA(library) * self, __u32 flags)
{
	struct pmutap_ring_opts opts = { .size = sizeof(opts), .flags = flags, .pages = 1 };
	struct perf_event_attr attr = clock_attr();

	attr.write_backward = !!flags;
	self->event = must(pmutap_event_open(self->device, &attr, 0, -1, -1, 0, NULL, NULL));
	must(pmutap_ring_map(self->event, &opts, &self->ring));
}

static void take_samples(int event, size_t count)
{
	event_enable(event);
	burn_user(count * PERIOD);
	event_disable(event);
}

static size_t ring_capacity(void)
{
	return page_size() / sizeof(struct plain_sample);
}

TEST_F(library, records_arrive_whole_across_the_wrap)
{
	struct pmutap_stats stats = { .size = sizeof(stats) };
	struct seen seen = {};

	map_one_page(self, 0);
	EXPECT_EQ(variant->module, served_by_module(self->event));
	for (int i = 0; i < 6; i++) {
		take_samples(self->event, ring_capacity() / 2);
		ASSERT_EQ(0, pmutap_ring_read(self->ring, look, &seen));
	}
	EXPECT_NEAR(seen.samples, 3 * ring_capacity(), 10);
	EXPECT_EQ(0, seen.wrong);
	EXPECT_EQ(variant->module ? 0 : -ENOTTY, pmutap_event_stats(self->event, &stats));
	EXPECT_EQ(variant->module ? seen.samples : 0, stats.outcomes[PMUTAP_DELIVERED]);
}

TEST_F(library, reading_goes_on_where_it_was_stopped)
{
	struct seen seen = { .stop_at = 3 };
	struct iovec span[2];
	ssize_t bytes;

	map_one_page(self, 0);
	take_samples(self->event, 10);
	bytes = pmutap_ring_peek(self->ring, span);
	EXPECT_EQ(42, pmutap_ring_read(self->ring, look, &seen));
	EXPECT_EQ(bytes - 3 * sizeof(struct plain_sample), pmutap_ring_peek(self->ring, span));
	EXPECT_EQ(0, pmutap_ring_read(self->ring, look, &seen));
	EXPECT_EQ(bytes, seen.samples * sizeof(struct plain_sample));
	EXPECT_EQ(0, seen.wrong);
}

TEST_F(library, overwrite_ring_gives_the_newest_in_order_and_once)
{
	struct seen seen = {};

	map_one_page(self, PMUTAP_RING_OVERWRITE);
	take_samples(self->event, 3 * ring_capacity());
	ASSERT_EQ(0, pmutap_ring_read(self->ring, look, &seen));
	EXPECT_EQ(ring_capacity(), seen.samples);

	seen.samples = 0;
	seen.first = seen.last;
	take_samples(self->event, 10);
	ASSERT_EQ(0, pmutap_ring_read(self->ring, look, &seen));
	EXPECT_WITHIN(seen.samples, 9, 13);
	EXPECT_WITHIN(seen.last - seen.first, 9 * PERIOD, 20 * PERIOD);
	EXPECT_EQ(0, seen.wrong);
}

TEST_F(library, session_follows_a_child_to_its_end)
{
	struct pmutap_count count = { .size = sizeof(count) };
	struct perf_event_attr attr = clock_attr();
	struct pmutap_session *session;
	struct seen seen = {};
	int gate[2], ended;
	__u64 id = 0;

	must(pipe(gate));
	seen.pid = must(fork());
	if (!seen.pid) {
		must(read(gate[0], &id, 1));
		burn_user(100 * PERIOD);
		_exit(0);
	}
	session = session_on(self->device, seen.pid, 0);
	ASSERT_EQ(0, pmutap_session_add(session, &attr, NULL, PMUTAP_NO_LEADER));
	ASSERT_EQ(0, pmutap_session_map(session, NULL));
	ASSERT_EQ(0, pmutap_session_enable(session));
	EXPECT_EQ(0, pmutap_session_wait(session, 0));
	must(write(gate[1], "", 1));
	do {
		ended = must(pmutap_session_wait(session, -1));
		must(pmutap_session_read(session, look, &seen));
	} while (!ended);

	EXPECT_NEAR(seen.samples, 100, 10);
	EXPECT_EQ(0, seen.wrong);
	EXPECT_EQ(0, pmutap_session_count(session, 0, &count));
	EXPECT_NEAR(count.value, 100 * PERIOD, 10);
	EXPECT_EQ(1, pmutap_session_ids(session, 0, &id, 1));
	EXPECT_NE(0, id);
	pmutap_session_free(session);
}

static void *burn_after(void *barrier)
{
	pthread_barrier_wait(barrier);
	burn_user(10 * MSEC);
	return NULL;
}

TEST_F(library, session_covers_the_threads_of_a_process)
{
	struct perf_event_attr attr = counting_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	struct pmutap_count count = { .size = sizeof(count) };
	struct pmutap_session *session;
	pthread_barrier_t barrier;
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	ASSERT_EQ(0, pthread_create(&thread, NULL, burn_after, &barrier));
	session = session_on(self->device, getpid(), PMUTAP_SESSION_PROCESSES);
	ASSERT_EQ(0, pmutap_session_add(session, &attr, NULL, PMUTAP_NO_LEADER));
	ASSERT_EQ(0, pmutap_session_enable(session));
	burn_after(&barrier);
	pthread_join(thread, NULL);
	EXPECT_EQ(0, pmutap_session_count(session, 0, &count));
	EXPECT_NEAR(count.value, 20 * MSEC, 10);
	pmutap_session_free(session);
}

TEST_F(library, refusal_leaves_the_session_usable)
{
	struct pmutap_options options = { .size = sizeof(options), .budget = 1 };
	struct pmutap_session *session = session_on(self->device, 0, 0);
	struct perf_event_attr attr = clock_attr();

	EXPECT_EQ(variant->module ? -EINVAL : -EOPNOTSUPP,
		  pmutap_session_add(session, &attr, &options, PMUTAP_NO_LEADER));
	EXPECT_STRNE("", pmutap_session_reason(session));
	EXPECT_EQ(-EINVAL, pmutap_session_add(session, &attr, NULL, 0));
	EXPECT_EQ(-EINVAL, pmutap_session_map(session, NULL));
	EXPECT_EQ(0, pmutap_session_add(session, &attr, NULL, PMUTAP_NO_LEADER));
	EXPECT_EQ(-EINVAL, pmutap_session_ioctl(session, 1, PERF_EVENT_IOC_ENABLE, 0));
	pmutap_session_free(session);
}

static int note_count(int event, const struct pmutap_count *count, void *values)
{
	((__u64 *)values)[event] = count->value;
	return 0;
}

TEST_F(library, all_counts_come_at_once_even_without_the_device)
{
	struct pmutap_session *session = session_on(self->device, 0, 0);
	struct perf_event_attr attr = cpu_clock_attr(0);
	__u64 values[3] = {};

	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(i, pmutap_session_add(session, &attr, NULL, PMUTAP_NO_LEADER));
		must(pmutap_session_ioctl(session, i, PERF_EVENT_IOC_ENABLE, 0));
		spin(10 * MSEC);
	}
	close(self->device);
	EXPECT_EQ(0, pmutap_session_count_each(session, note_count, values));
	for (int i = 0; i < 3; i++)
		EXPECT_NEAR(values[i], (3 - i) * 10 * MSEC, 5);
	pmutap_session_free(session);
}

TEST_F(library, structures_may_be_older_or_newer)
{
	struct pmutap_session *session = session_on(self->device, 0, 0);
	struct pmutap_count old = { .size = offsetof(struct pmutap_count, scaled), .scaled = 7 };
	struct perf_event_attr attr = clock_attr();
	struct {
		struct pmutap_ring_opts opts;
		__u64 unknown;
	} newer = { .opts = { .size = sizeof(newer), .pages = 3 }, .unknown = 1 };

	ASSERT_EQ(0, pmutap_session_add(session, &attr, NULL, PMUTAP_NO_LEADER));
	EXPECT_EQ(-E2BIG, pmutap_session_map(session, &newer.opts));
	newer.unknown = 0;
	EXPECT_EQ(-EINVAL, pmutap_session_map(session, &newer.opts));
	newer.opts.pages = 4;
	EXPECT_EQ(0, pmutap_session_map(session, &newer.opts));
	EXPECT_EQ(0, pmutap_session_count(session, 0, &old));
	EXPECT_EQ(7, old.scaled);
	pmutap_session_free(session);
}

TEST_HARNESS_MAIN
