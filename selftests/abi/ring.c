// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=5.10,6.1,6.12,latest,debug,rt,16k
/* The ring: its layout, wrapping, losses and sharing. */
#include "lib/harness.h"

#define PERIOD		longer_if_debug(200 * USEC, 5)
/* The header and the four words of SAMPLE_BASIC: no ring is a multiple of it. */
#define SAMPLE_SIZE	40

FIXTURE(ring) {
	struct perf_event_attr attr;
	struct sampler sampler;
	/* How many samples the one page has room for. */
	__u64 room;
};

FIXTURE_SETUP(ring)
{
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->attr = best_attr(PERIOD);
	self->room = page_size() / SAMPLE_SIZE;
	sampler_open_with(&self->sampler, &self->attr, 0, -1, NULL, 1);
}

FIXTURE_TEARDOWN(ring)
{
}

TEST_F(ring, first_page)
{
	const struct perf_event_mmap_page *page = self->sampler.ring.page;

	EXPECT_EQ(page_size(), page->data_offset);
	EXPECT_EQ(page_size(), page->data_size);
	EXPECT_EQ(0, page->data_head);
	EXPECT_EQ(0, page->data_tail);
	EXPECT_EQ(0, page->aux_size);
	EXPECT_EQ(0, page->lock % 2);
	event_spin(self->sampler.fd, 10 * PERIOD);
	EXPECT_EQ(0, page->lock % 2);
	EXPECT_EQ(sampler_drain(&self->sampler) * SAMPLE_SIZE, page->data_head);
	EXPECT_NE(0, page->data_head);
}

TEST_F(ring, records_wrap_around_whole)
{
	struct sampler *sampler = &self->sampler;
	__u64 last = 0;

	event_enable(sampler->fd);
	while (ring_head(&sampler->ring) < 6 * page_size()) {
		spin(self->room / 3 * PERIOD);
		for_each_sample(sampler, sample) {
			ASSERT_EQ(getpid(), (pid_t)sample.pid);
			ASSERT_EQ(PERIOD, sample.period);
			ASSERT_GT(sample.time, last);
			last = sample.time;
		}
	}
	EXPECT_GE(sampler->ring.wrapped, 4);
	EXPECT_TRUE(sampler_balances(sampler));
	EXPECT_EQ(0, sampler->lost);
	EXPECT_NEAR(sampler->samples, event_count(sampler->fd) / PERIOD, 1);
}

TEST_F(ring, a_full_ring_keeps_what_it_has)
{
	struct sampler *sampler = &self->sampler;
	char *before = malloc(page_size());

	event_spin(sampler->fd, 2 * self->room * PERIOD);
	memcpy(before, sampler->ring.data, page_size());
	event_spin(sampler->fd, self->room * PERIOD);
	EXPECT_EQ(0, memcmp(before, sampler->ring.data, page_size()));
	EXPECT_EQ(self->room, sampler_drain(sampler));
	EXPECT_TRUE(sampler_balances(sampler));
	free(before);
}

TEST_F(ring, delivered_and_lost_add_up_when_the_reader_stops_for_a_second)
{
	struct sampler *sampler = &self->sampler;
	const struct lost_record *lost;
	struct reading reading;
	struct sample sample;

	event_spin(sampler->fd, SEC);
	sampler_drain(sampler);
	event_spin(sampler->fd, 10 * PERIOD);

	lost = (const void *)sampler_next_record(sampler, &sample);
	ASSERT_NE(NULL, lost);
	EXPECT_EQ(PERF_RECORD_LOST, lost->header.type);
	EXPECT_EQ(sizeof(*lost), lost->header.size);
	EXPECT_EQ(event_id(sampler->fd), lost->id);
	EXPECT_TRUE(sampler_balances(sampler));

	reading = event_read(sampler->fd);
	EXPECT_EQ(sampler->lost, reading.lost);
	EXPECT_NEAR(sampler->samples + sampler->lost, reading.value / PERIOD, 0.5);
	if (default_backend() == ON_MODULE)
		EXPECT_EQ(sampler->lost, event_stats(sampler->fd).outcomes[PMUTAP_LOST_FULL]);
}

TEST_F(ring, a_sample_larger_than_the_ring_is_lost)
{
	struct sampler sampler;

	self->attr.sample_type |= PERF_SAMPLE_STACK_USER;
	self->attr.sample_stack_user = 2 * page_size();
	sampler_open_with(&sampler, &self->attr, 0, -1, NULL, 1);
	event_spin(sampler.fd, 20 * PERIOD);
	EXPECT_EQ(0, sampler_drain(&sampler));
	EXPECT_GE(event_read(sampler.fd).lost, 19);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_F(ring, samples_without_a_ring_are_accounted)
{
	int fd = event_open(&self->attr, 0, -1);

	REQUIRE_MODULE();
	event_spin(fd, 50 * PERIOD);
	EXPECT_WITHIN(event_stats(fd).outcomes[PMUTAP_LOST_NO_RING], 49,
		      event_count(fd) / PERIOD);
	EXPECT_TRUE(stats_balance(fd, 0));
}

TEST_F(ring, samples_while_paused_are_accounted)
{
	struct sampler *sampler = &self->sampler;

	REQUIRE_MODULE();
	must(ioctl(sampler->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	event_spin(sampler->fd, 50 * PERIOD);
	EXPECT_EQ(0, ring_head(&sampler->ring));
	must(ioctl(sampler->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));
	event_spin(sampler->fd, 5 * PERIOD);

	EXPECT_TRUE(sampler_balances(sampler));
	EXPECT_GE(sampler->lost, 49);
	EXPECT_EQ(sampler->lost, event_stats(sampler->fd).outcomes[PMUTAP_LOST_PAUSED]);
}

TEST_F(ring, set_output_shares_a_ring_until_undone)
{
	struct perf_event_attr attr = cpu_clock_attr(2 * PERIOD);
	struct sampler *sampler = &self->sampler;
	int fd = event_open(&attr, 0, -1), joined = 0;
	__u64 head;

	must(ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, sampler->fd));
	event_enable(fd);
	event_spin(sampler->fd, 40 * PERIOD);
	event_disable(fd);
	for_each_sample(sampler, sample)
		joined += sample.period == 2 * PERIOD;
	EXPECT_NEAR(joined, event_count(fd) / (2 * PERIOD), 6);
	EXPECT_GE(joined, 19);
	EXPECT_TRUE(stats_balance(fd, joined));
	EXPECT_TRUE(stats_balance(sampler->fd, sampler->samples - joined));

	head = ring_head(&sampler->ring);
	must(ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, -1L));
	event_spin(fd, 10 * PERIOD);
	EXPECT_EQ(head, ring_head(&sampler->ring));
}

TEST_F(ring, set_output_refuses_a_ring_with_another_writer)
{
	int other_cpu = event_open(&self->attr, 0, 0), owner = self->sampler.fd;
	int other_task, other_clock, unmapped = event_open(&self->attr, 0, -1);
	int same = event_open(&self->attr, 0, -1);
	struct child child;

	child_fork(&child, body_sleep_forever, NULL);
	other_task = event_open(&self->attr, child.pid, -1);
	self->attr.use_clockid = 1;
	self->attr.clockid = CLOCK_MONOTONIC_RAW;
	other_clock = event_open(&self->attr, 0, -1);

	EXPECT_EQ(EINVAL, errno_of(ioctl(other_cpu, PERF_EVENT_IOC_SET_OUTPUT, owner)));
	EXPECT_EQ(EINVAL, errno_of(ioctl(other_task, PERF_EVENT_IOC_SET_OUTPUT, owner)));
	EXPECT_EQ(EINVAL, errno_of(ioctl(other_clock, PERF_EVENT_IOC_SET_OUTPUT, owner)));
	EXPECT_EQ(EINVAL, errno_of(ioctl(owner, PERF_EVENT_IOC_SET_OUTPUT, owner)));
	EXPECT_EQ(EINVAL, errno_of(ioctl(same, PERF_EVENT_IOC_SET_OUTPUT, unmapped)));
	EXPECT_EQ(EBADF, errno_of(ioctl(same, PERF_EVENT_IOC_SET_OUTPUT, STDIN_FILENO)));
	EXPECT_EQ(EBADF, errno_of(ioctl(same, PERF_EVENT_IOC_SET_OUTPUT, 999)));
	child_kill(&child);
}

static int mmap_errno(int fd, size_t pages, int flags, size_t offset)
{
	void *map = mmap(NULL, pages * page_size(), PROT_READ | PROT_WRITE, flags, fd,
			 offset * page_size());

	if (map == MAP_FAILED)
		return errno;
	munmap(map, pages * page_size());
	return 0;
}

TEST_F(ring, mmap_refuses_a_wrong_shape)
{
	int fd = event_open(&self->attr, 0, -1);

	EXPECT_EQ(0, mmap_errno(fd, 1, MAP_SHARED, 0));
	EXPECT_EQ(0, mmap_errno(fd, 1 + 4, MAP_SHARED, 0));
	EXPECT_EQ(EINVAL, mmap_errno(fd, 1 + 3, MAP_SHARED, 0));
	EXPECT_EQ(EINVAL, mmap_errno(fd, 1 + 4, MAP_PRIVATE, 0));
	EXPECT_EQ(EINVAL, mmap_errno(fd, 1 + 4, MAP_SHARED, 1));
	EXPECT_EQ(EINVAL, mmap_errno(self->sampler.fd, 1 + 4, MAP_SHARED, 0));

	/* Its copies would write from several CPUs at once. */
	self->attr.inherit = 1;
	EXPECT_EQ(EINVAL, mmap_errno(event_open(&self->attr, 0, -1), 1 + 4, MAP_SHARED, 0));
}

TEST_HARNESS_MAIN
