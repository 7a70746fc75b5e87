// SPDX-License-Identifier: GPL-2.0-only
// guests: icount kernel=6.1,6.12
// guests: icount arch=x86_64 kernel=debug suite=extra
// guests: pmu-amd+nowatchdog+icount kernel=6.1
/*
 * Properties of the ring, the period arithmetic and the attribute checks, over
 * random cases.  SELFTEST_SEED in the environment gives other cases.
 */
#include <sys/prctl.h>

#include "lib/harness.h"

FIXTURE(property) {
	__u64 state;
};

FIXTURE_SETUP(property)
{
	const char *seed = getenv("SELFTEST_SEED");

	REQUIRE_EXACT_TIME();
	self->state = 0x9e3779b97f4a7c15 * (2 * strtoull(seed ?: "0", NULL, 0) + 1);
	pin_to_cpu(0);
}

FIXTURE_TEARDOWN(property)
{
}

static __u64 below(FIXTURE_DATA(property) * const self, __u64 limit)
{
	return (random_next(&self->state) >> 8) % limit;
}

/* A ring of COMM records whose names are their serial numbers. */
struct numbered_ring {
	struct sampler sampler;
	__u64 written;
	/* Read, or reported lost. */
	__u64 accounted;
};

static void write_numbered(struct numbered_ring *ring, int digits)
{
	const struct ring *mapped = &ring->sampler.ring;
	__u64 head = ring_head(mapped), room = mapped->size - ring_pending(mapped);
	/* A LOST and a COMM record, each with two words of sample id. */
	const __u64 most = sizeof(struct lost_record) + sizeof(struct comm_record) + 16 + 2 * 16;
	char name[32];

	snprintf(name, sizeof(name), "%0*llu", digits, ring->written++);
	must(prctl(PR_SET_NAME, name));
	if (ring_head(mapped) == head && room > most)
		die("record %s was dropped with %llu bytes free", name, room);
	if (ring_head(mapped) - head > room)
		die("record %s took more than the %llu bytes free", name, room);
}

static void read_numbered(struct numbered_ring *ring, __u64 records)
{
	const struct perf_event_header *header;
	struct sample id;

	while (records-- && (header = sampler_next_record(&ring->sampler, &id))) {
		const struct comm_record *comm = (const void *)header;

		if ((pid_t)id.tid != gettid())
			die("a record of type %u has a broken end", header->type);
		if (header->type == PERF_RECORD_LOST)
			ring->accounted += ((const struct lost_record *)header)->lost;
		else if (strtoull(comm->comm, NULL, 10) != ring->accounted++)
			die("found record %s in place of %llu", comm->comm, ring->accounted - 1);
	}
}

TEST_F(property, each_record_is_read_in_order_or_reported_lost_in_its_place)
{
	struct perf_event_attr attr = dummy_attr();

	attr.disabled = 0;
	attr.comm = 1;
	attr.sample_id_all = 1;
	for (size_t pages = 1; pages <= 2; pages++) {
		const __u64 capacity = pages * page_size() / 40;
		struct numbered_ring ring = {};

		sampler_open_with(&ring.sampler, &attr, 0, -1, NULL, pages);
		for (int step = 0; step < 30; step++) {
			for (__u64 n = below(self, capacity * 5 / 4); n; n--)
				write_numbered(&ring, 1 + below(self, 15));
			read_numbered(&ring, below(self, capacity));
		}
		read_numbered(&ring, ~0ULL);
		write_numbered(&ring, 1);
		read_numbered(&ring, ~0ULL);

		EXPECT_EQ(ring.written, ring.accounted);
		EXPECT_GT(ring.sampler.lost, 0);
		EXPECT_GT(ring.sampler.ring.wrapped, 0);
		sampler_close(&ring.sampler);
	}
}

static void stop_and_go(FIXTURE_DATA(property) * const self, int fd, __u64 period)
{
	event_enable(fd);
	for (int step = 0; step < 30; step++) {
		spin(below(self, 2 * period));
		switch (below(self, 4)) {
		case 0:
			event_disable(fd);
			spin(below(self, period));
			event_enable(fd);
			break;
		case 1:
			sleep_ns(1 + below(self, 3 * period));
			break;
		case 2:
			event_count(fd);
			break;
		}
	}
	event_disable(fd);
}

TEST_F(property, triggers_are_the_count_divided_by_the_period)
{
	REQUIRE_MODULE();
	for (int round = 0; round < 16; round++) {
		__u64 period = (100 * USEC << below(self, 5)) + below(self, 100 * USEC);
		struct perf_event_attr attr = round & 1 ? best_attr(period) : cpu_clock_attr(period);
		struct sampler sampler;
		__u64 periods;

		/* A CPU's timer follows shared deadlines, and not its own count. */
		sampler_open(&sampler, &attr, round & 2 && attr.type == PERF_TYPE_HARDWARE ? -1 : 0, 0);
		stop_and_go(self, sampler.fd, period);
		periods = event_count(sampler.fd) / period;
		/* The last period may have ended with the event being stopped. */
		EXPECT_WITHIN(event_stats(sampler.fd).triggers, periods - 1, periods)
			TH_LOG("round %d, period %llu", round, period);
		EXPECT_TRUE(sampler_balances(&sampler));
		sampler_close(&sampler);
	}
}

TEST_F(property, a_clock_s_periods_keep_step_with_its_count_across_switches)
{
	__u64 period = longer_if_debug(50 * USEC, 8), periods;
	struct perf_event_attr attr = cpu_clock_attr(period);
	struct sampler sampler;

	REQUIRE_MODULE();
	sampler_open(&sampler, &attr, 0, -1);
	event_enable(sampler.fd);
	for (int i = 0; i < (is_debug_kernel() ? 500 : 5000); i++)
		sleep_ns(MSEC);
	event_disable(sampler.fd);
	periods = event_count(sampler.fd) / period;
	EXPECT_WITHIN(event_stats(sampler.fd).triggers, periods - 1, periods);
}

TEST_F(property, varying_periods_add_up_to_the_count)
{
	struct pmutap_options options = {};

	REQUIRE_MODULE();
	for (int round = 0; round < 12; round++) {
		__u64 period = MSEC + below(self, 2 * MSEC);
		struct perf_event_attr attr = round & 1 ? best_attr(period) : cpu_clock_attr(period);
		struct sampler sampler;

		options.flags = round % 3 ? PMUTAP_F_JITTER : 0;
		if (round % 3 != 1) {
			attr.freq = 1;
			attr.sample_freq = SEC / period;
		}
		sampler_open_with(&sampler, &attr, 0, -1, &options, RING_PAGES);
		stop_and_go(self, sampler.fd, period);
		EXPECT_TRUE(sampler_balances(&sampler));
		EXPECT_WITHIN((__s64)(event_count(sampler.fd) - sampler.periods), 0, 2 * period)
			TH_LOG("round %d, period %llu", round, period);
		sampler_close(&sampler);
	}
}

TEST_F(property, a_huge_period_never_ends_early)
{
	const __u64 work = longer_if_debug(5 * MSEC, 16);

	for (int bits = 31; bits <= 63; bits++) {
		__u64 period = (1ULL << bits) - 1 + (bits < 63 ? below(self, 1000) : 0);
		struct perf_event_attr attr = bits & 1 ? best_attr(period) : cpu_clock_attr(period);
		struct sampler sampler;

		sampler_open_with(&sampler, &attr, 0, -1, NULL, 1);
		event_spin(sampler.fd, work);
		EXPECT_EQ(0, sampler_drain(&sampler));
		EXPECT_NEAR(event_count(sampler.fd), work, 20);
		EXPECT_TRUE(sampler_balances(&sampler));
		sampler_close(&sampler);
	}
}

/* A valid event with a few bits flipped, most often in the words of flags. */
static struct perf_event_attr mutant(FIXTURE_DATA(property) * const self)
{
	const size_t flags = offsetof(struct perf_event_attr, read_format) + sizeof(__u64);
	struct perf_event_attr attr = below(self, 2) ? best_attr(200 * USEC) :
						       cpu_clock_attr(200 * USEC);

	attr.sample_regs_user = 1 + below(self, 255);
	attr.sample_regs_intr = 1 + below(self, 255);
	attr.sample_stack_user = 8 * below(self, 64);
	for (int flips = 1 + below(self, 5); flips; flips--) {
		const size_t bits[] = {
			below(self, 8 * sizeof(attr)),
			8 * flags + below(self, 40),
			8 * offsetof(struct perf_event_attr, sample_type) + below(self, 26),
			8 * offsetof(struct perf_event_attr, read_format) + below(self, 6),
		};
		size_t bit = bits[below(self, ARRAY_SIZE(bits))];

		((__u8 *)&attr)[bit / 8] ^= 1 << bit % 8;
	}
	attr.size = sizeof(attr);
	return attr;
}

static bool is_a_documented_refusal(int error)
{
	return error == EINVAL || error == ENOENT || error == EOPNOTSUPP || error == EOVERFLOW;
}

/* Whatever was accepted can be read, and writes records of the promised layout. */
static bool is_usable(struct perf_event_attr *attr, int fd)
{
	size_t words = 1 + __builtin_popcountll(attr->read_format);
	struct sampler sampler;
	__u64 values[8];
	bool usable;

	sampler_attach(&sampler, attr, fd, 4);
	event_spin(fd, 600 * USEC);
	if (attr->write_backward)
		usable = stats_balance(fd, ANY_DELIVERED);
	else
		usable = sampler_balances(&sampler);
	usable &= (size_t)read(fd, values, sizeof(values)) == words * sizeof(*values);
	sampler_close(&sampler);
	return usable;
}

TEST_F(property, an_attribute_is_refused_cleanly_or_works)
{
	const int rounds = 300;
	int accepted = 0;
	__u64 alive;

	REQUIRE_MODULE();
	alive = module_info().events_alive;
	for (int round = 0; round < rounds; round++) {
		struct perf_event_attr attr = mutant(self), unchanged = attr;
		int fd = event_try(&attr, 0, 0, NULL);

		ASSERT_EQ(0, memcmp(&attr, &unchanged, sizeof(attr)));
		ASSERT_TRUE(fd < 0 ? is_a_documented_refusal(-fd) : is_usable(&attr, fd))
			TH_LOG("round %d: open gave %d. %s", round, fd, last_reason());
		accepted += fd >= 0;

		attr.__reserved_1 |= 1 << 25;
		ASSERT_NE(0, open_errno(&attr, 0, 0, NULL));
	}
	EXPECT_WITHIN(accepted, rounds / 5, rounds * 4 / 5);
	EXPECT_TRUE(events_alive_fall_to(alive));
}

TEST_HARNESS_MAIN
