// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12,debug,rt,16k
/* A careless reader harms only its own data, and no record holds stale bytes. */
#include <sys/prctl.h>

#include "lib/harness.h"

#define PERIOD	longer_if_debug(200 * USEC, 5)
#define PAGES	4

FIXTURE(reader) {
	struct perf_event_attr attr;
	struct sampler careless;
	/* Another reader of the same task, which must notice nothing. */
	struct sampler careful;
	char *map;
};

FIXTURE_SETUP(reader)
{
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	/* Under --icount only one hardware event interrupts on time. */
	self->attr = cpu_clock_attr(5 * PERIOD);
	sampler_open(&self->careful, &self->attr, 0, -1);
	event_enable(self->careful.fd);
	self->attr = best_attr(PERIOD);
	sampler_open_with(&self->careless, &self->attr, 0, -1, NULL, PAGES);
	event_enable(self->careless.fd);
	self->map = (char *)self->careless.ring.page;
}

FIXTURE_TEARDOWN(reader)
{
	spin(100 * PERIOD);
	EXPECT_TRUE(sampler_balances(&self->careful));
	EXPECT_WITHIN(event_count(self->careful.fd) / (5.0 * PERIOD) - self->careful.samples, 0, 2);
	event_disable(self->careless.fd);
	EXPECT_TRUE(stats_balance(self->careless.fd, ANY_DELIVERED));
}

/* Whether a ring, taken up afresh at its head, gives good samples. */
static bool works(struct sampler *sampler)
{
	int good = 0;

	event_disable(sampler->fd);
	ring_discard(&sampler->ring);
	event_spin(sampler->fd, 5 * PERIOD);
	ring_discard(&sampler->ring);
	event_enable(sampler->fd);
	spin(20 * PERIOD);
	for_each_sample(sampler, sample)
		good += (pid_t)sample.tid == gettid() && sample.period == PERIOD;
	return good >= 19;
}

TEST_F(reader, any_tail)
{
	struct ring *ring = &self->careless.ring;
	const __s64 size = ring->size, leads[] = {
		1, 8, -1, -7, size, -size, -size - 8, 1 - size, INT64_MAX, INT64_MIN, 1LL << 32,
	};

	for (size_t i = 0; i < ARRAY_SIZE(leads); i++) {
		__u64 head = ring_head(ring);

		ring->page->data_tail = head + leads[i];
		spin(10 * PERIOD);
		EXPECT_WITHIN(ring_head(ring) - head, 0, 1024);
		EXPECT_EQ(0, ring_head(ring) % 8);
	}
	EXPECT_TRUE(works(&self->careless));
}

TEST_F(reader, any_bytes_in_the_first_page)
{
	__u64 seed = 1, *words = (__u64 *)self->map;

	for (int round = 0; round < 50; round++) {
		for (size_t i = 0; i < page_size() / sizeof(*words); i++)
			words[i] = random_next(&seed) >> round;
		spin(2 * PERIOD);
		event_poll(self->careless.fd, 0);
		event_count(self->careless.fd);
		sleep_ns(USEC);
	}
	ring_unmap(&self->careless.ring);
	ring_map(&self->careless.ring, self->careless.fd, PAGES);
	EXPECT_TRUE(works(&self->careless));
}

TEST_F(reader, writing_to_the_data)
{
	pid_t pid = must(fork());

	if (!pid) {
		struct ring ring;

		ring_map(&ring, self->careless.fd, PAGES);
		/* This may well be the end of the child. */
		memset((void *)ring.data, 0xff, ring.size);
		_exit(0);
	}
	must(waitpid(pid, NULL, 0));
	EXPECT_TRUE(works(&self->careless));
}

/* Whether the kernel allows these or not, the ring's pages must stay its own. */
TEST_F(reader, partial_unmaps)
{
	for (int page = 0; page <= PAGES; page++) {
		int error = errno_of(munmap(self->map + (page * 2 + 1) % (PAGES + 1) * page_size(),
					    page_size()));

		EXPECT_TRUE(!error || error == EINVAL);
		spin(100 * PERIOD);
	}
	ring_unmap(&self->careless.ring);
	ring_map(&self->careless.ring, self->careless.fd, 2 * PAGES);
	EXPECT_TRUE(works(&self->careless));
}

TEST_F(reader, remaps)
{
	size_t size = (PAGES + 1) * page_size();
	char *place = shared_memory(size);
	struct ring *ring = &self->careless.ring;

	EXPECT_EQ(MAP_FAILED, mremap(self->map, size, 4 * size, MREMAP_MAYMOVE));
	ASSERT_EQ(place, mremap(self->map, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place));
	ring->page = (void *)place;
	ring->data = place + page_size();
	EXPECT_TRUE(works(&self->careless));

	madvise(place, size, MADV_DONTNEED);
	must(mprotect(place, size, PROT_NONE));
	spin(10 * PERIOD);
	must(mprotect(place, size, PROT_READ | PROT_WRITE));
	EXPECT_TRUE(works(&self->careless));
}

TEST_F(reader, a_second_mapping_outlives_the_first)
{
	struct ring second;

	ring_map(&second, self->careless.fd, PAGES);
	ring_unmap(&self->careless.ring);
	self->careless.ring = second;
	EXPECT_TRUE(works(&self->careless));
}

TEST_F(reader, fork_with_a_mapped_ring)
{
	struct child child;

	run_in_child(body_spin, INSTRUCTIONS(PERIOD));
	/* This asks for the child to keep the mapping, which by default it does not. */
	madvise(self->map, (PAGES + 1) * page_size(), MADV_DOFORK);
	child_fork(&child, body_sleep_forever, NULL);
	EXPECT_TRUE(works(&self->careless));
	ring_unmap(&self->careless.ring);
	child_kill(&child);
	ring_map(&self->careless.ring, self->careless.fd, PAGES);
	EXPECT_TRUE(works(&self->careless));
}

TEST_F(reader, the_owner_of_a_shared_ring_goes_first)
{
	struct perf_event_attr attr = cpu_clock_attr(PERIOD);
	int guest = event_open(&attr, 0, -1);
	struct sampler owner;

	sampler_open(&owner, &attr, 0, -1);
	must(ioctl(guest, PERF_EVENT_IOC_SET_OUTPUT, owner.fd));
	event_enable(guest);
	spin(10 * PERIOD);
	EXPECT_GE(sampler_drain(&owner), 9);
	sampler_close(&owner);
	event_spin(guest, 10 * PERIOD);
	EXPECT_EQ(POLLHUP, event_poll(guest, 0));
	EXPECT_TRUE(stats_balance(guest, ANY_DELIVERED));
}

static bool all_zero(const void *start, const void *end)
{
	for (const char *byte = start; byte < (const char *)end; byte++)
		if (*byte)
			return false;
	return true;
}

TEST(a_new_ring_is_clean)
{
	struct perf_event_attr attr = cpu_clock_attr(PERIOD);
	size_t size = 4 * RING_PAGES * page_size();
	struct sampler sampler;

	/* Free pages that are not clean, for the ring to be made of. */
	must(munmap(memset(shared_memory(size), 0xa5, size), size));
	sampler_open(&sampler, &attr, 0, -1);
	EXPECT_TRUE(all_zero(sampler.ring.data, sampler.ring.data + sampler.ring.size));
	EXPECT_TRUE(all_zero(&sampler.ring.page->aux_head, sampler.ring.data));
	EXPECT_TRUE(all_zero(sampler.ring.page->__reserved, &sampler.ring.page->data_head));
}

/* A long name first, so that a short one would show what was left over. */
TEST(names_are_padded_with_zeroes)
{
	static const char * const names[] = { "fifteen letters", "a", "nine more", "" };
	struct perf_event_attr attr = dummy_attr();
	const struct perf_event_header *header;
	struct sampler sampler;
	size_t records = 0;

	attr.comm = 1;
	attr.mmap = 1;
	attr.mmap2 = 1;
	attr.disabled = 0;
	sampler_open(&sampler, &attr, 0, -1);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		must(prctl(PR_SET_NAME, names[i]));
		must(mmap(NULL, page_size(), PROT_READ | PROT_EXEC, MAP_PRIVATE,
			  must(memfd_create(names[i], 0)), 0));
	}
	for (; (header = ring_next(&sampler.ring)); records++) {
		const char *name = header->type == PERF_RECORD_COMM ?
				   ((const struct comm_record *)header)->comm :
				   ((const struct mmap2_record *)header)->filename;

		EXPECT_TRUE(all_zero(name + strlen(name), (const char *)header + header->size));
	}
	EXPECT_EQ(2 * ARRAY_SIZE(names), records);
}

/* The stack ends before the dump does; the rest may hold nothing of the kernel's. */
TEST(fields_without_a_value_are_zero)
{
	struct perf_event_attr attr = cpu_clock_attr(MSEC);
	struct sampler sampler;

	attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_WEIGHT |
			    PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 40000;
	attr.exclude_kernel = 1;
	sampler_open_with(&sampler, &attr, 0, -1, NULL, 4 * RING_PAGES);
	REQUIRE_EXACT_TIME();
	event_spin(sampler.fd, 16 * MSEC);
	for_each_sample(&sampler, sample) {
		EXPECT_EQ(0, sample.addr | sample.weight | sample.cpu_reserved);
		EXPECT_WITHIN(sample.stack_dyn_size, 1, sample.stack_size - 1);
		EXPECT_TRUE(all_zero(sample.stack + sample.stack_dyn_size,
				     sample.stack + sample.stack_size));
	}
	EXPECT_GE(sampler.samples, 12);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_HARNESS_MAIN
