// SPDX-License-Identifier: GPL-2.0-only
// guests: icount arch=arm64 kernel=6.1,6.12
// guests: pseudo-nmi+icount arch=arm64 kernel=debug
// guests: pmu-intel+icount kernel=6.1,6.12
// guests: pmu-amd+icount kernel=6.12
/* A group on shared counters counts together, or says that it cannot. */
#include "abi/shared.h"

#define MAX_COUNTERS	16

struct group_reading {
	__u64 nr, enabled, running;
	__u64 values[MAX_COUNTERS];
};

FIXTURE(group) {
	bool watchdog;
};

FIXTURE_VARIANT(group) {
	pid_t pid;
	int cpu;
};

FIXTURE_VARIANT_ADD(group, task) { 0, -1 };
FIXTURE_VARIANT_ADD(group, cpu) { -1, 0 };

FIXTURE_SETUP(group)
{
	REQUIRE_PMU();
	REQUIRE_EXACT_TIME();
	pin_to_cpu(0);
	self->watchdog = free_the_punctual_counter();
}

FIXTURE_TEARDOWN_PARENT(group)
{
	watchdog_restore(self->watchdog);
}

static int try_member(pid_t pid, int cpu, int leader)
{
	struct perf_event_attr attr = user_cycles(0);

	attr.read_format = PERF_FORMAT_GROUP | FORMAT_TIMES;
	attr.disabled = leader < 0;
	return try_shared((struct open_request){ &attr, pid, cpu, leader }, 0);
}

static int open_on_perf(pid_t pid, int cpu, bool pinned)
{
	struct perf_event_attr attr = user_cycles(0);

	attr.disabled = 0;
	attr.pinned = pinned;
	return must(event_open_on(ON_PERF, &attr, pid, cpu, -1, 0));
}

TEST_F(group, counts_together_while_perf_multiplexes)
{
	int leader = must(try_member(variant->pid, variant->cpu, -1)), other;
	struct group_reading ours;
	struct reading theirs;

	must(try_member(variant->pid, variant->cpu, leader));
	for (int i = 0; i < 12; i++)
		other = open_on_perf(0, -1, false);
	event_spin(leader, 10 * WORK);

	theirs = event_read(other);
	ASSERT_EQ(5 * sizeof(__u64), read(leader, &ours, sizeof(ours)));
	EXPECT_NEAR(ours.values[0], 10 * WORK, 0.01);
	EXPECT_EQ(ours.values[0], ours.values[1]);
	EXPECT_EQ(ours.enabled, ours.running);
	EXPECT_WITHIN((double)theirs.running / theirs.enabled, 0.05, 0.9);
}

TEST_F(group, a_leader_keeps_what_it_counted_alone)
{
	int leader = must(try_member(variant->pid, variant->cpu, -1));
	struct group_reading reading;

	event_enable(leader);
	spin(WORK);
	must(try_member(variant->pid, variant->cpu, leader));
	spin(WORK);
	must(read(leader, &reading, sizeof(reading)));
	EXPECT_NEAR(reading.values[0], 2 * WORK, 0.1);
	EXPECT_NEAR(reading.values[1], WORK, 0.1);
}

TEST_F(group, is_refused_when_it_does_not_fit)
{
	int leader = must(try_member(variant->pid, variant->cpu, -1)), size = 1, fd;
	struct group_reading reading;

	while ((fd = try_member(variant->pid, variant->cpu, leader)) >= 0)
		ASSERT_LT(++size, MAX_COUNTERS);
	EXPECT_EQ(-EINVAL, fd);
	EXPECT_NE(NULL, strstr(last_reason(), "split it"));
	EXPECT_GE(size, 4);

	event_spin(leader, WORK);
	ASSERT_EQ((3 + size) * sizeof(__u64), read(leader, &reading, sizeof(reading)));
	for (int i = 0; i < size; i++)
		EXPECT_NEAR(reading.values[i], WORK, 0.01);

	/* Nor is there room for a second group. */
	leader = must(try_member(variant->pid, variant->cpu, -1));
	EXPECT_EQ(-EINVAL, try_member(variant->pid, variant->cpu, leader));
}

/* A CPU's pinned events go before a task's, and among themselves the older go first. */
TEST_F(group, reads_nothing_once_it_has_been_pushed_out)
{
	int leader = must(try_member(variant->pid, variant->cpu, -1));
	struct group_reading reading;

	must(try_member(variant->pid, variant->cpu, leader));
	event_enable(leader);
	for (int i = 0; i < MAX_COUNTERS; i++)
		open_on_perf(-1, 0, true);
	spin(WORK);
	EXPECT_EQ(variant->pid ? 5 * sizeof(__u64) : 0, read(leader, &reading, sizeof(reading)));
}

TEST_F(group, a_sample_reads_the_members)
{
	struct perf_event_attr attr = user_cycles(PERIOD);
	struct sampler sampler;

	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP;
	sample_shared(&sampler, &attr, variant->pid, variant->cpu, 0);
	must(try_member(variant->pid, variant->cpu, sampler.fd));
	event_spin(sampler.fd, WORK);
	for_each_sample(&sampler, sample) {
		EXPECT_NEAR(sample.read[1], sampler.periods, 1);
		EXPECT_NEAR(sample.read[2], sample.read[1], 0.1);
	}
	EXPECT_WITHIN(sampler.samples, 99, 100);
	EXPECT_TRUE(sampler_balances(&sampler));
}

TEST_HARNESS_MAIN
