// SPDX-License-Identifier: GPL-2.0-only
// guests: icount+smp kernel=6.12
/* What an exit and an exec do to a task that has events for many CPUs. */
#include "lib/harness.h"

FIXTURE(exit) {
	struct perf_event_attr attr;
};

FIXTURE_SETUP(exit)
{
	REQUIRE_MODULE();
	REQUIRE_EXACT_TIME();
	REQUIRE_CPUS(2);
	pin_to_cpu(0);
	self->attr = dummy_attr();
	self->attr.inherit = 1;
}

FIXTURE_TEARDOWN_PARENT(exit)
{
	set_cpu_online(1, true);
}

static int reads_in(struct sampler *sampler)
{
	const struct perf_event_header *header;
	int found = 0;

	while ((header = ring_next(&sampler->ring)))
		found += header->type == PERF_RECORD_READ;
	return found;
}

TEST_F(exit, no_read_record_follows_a_disable)
{
	self->attr.inherit_stat = 1;
	for (int cpu = 0; cpu < 2; cpu++) {
		struct child before, after;
		struct sampler sampler;

		sampler_open(&sampler, &self->attr, 0, cpu);
		event_enable(sampler.fd);
		child_fork(&before, body_spin, INSTRUCTIONS(MSEC));
		child_fork(&after, body_spin, INSTRUCTIONS(MSEC));
		child_run(&before);
		event_disable(sampler.fd);
		EXPECT_EQ(1, reads_in(&sampler));
		child_run(&after);
		EXPECT_EQ(0, reads_in(&sampler));
		sampler_close(&sampler);
	}
}

/* The longest that a timer on CPU 0 was kept waiting while a child ran @body and exited. */
static __u64 longest_delay(void (*body)(void *arg))
{
	struct perf_event_attr attr = cpu_clock_attr(20 * USEC);
	struct pmutap_options options = { .budget = PMUTAP_BUDGET_MAX };
	__u64 last = 0, longest = 0;
	struct sampler timer;
	struct child child;

	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	sampler_open_with(&timer, &attr, -1, 0, &options, 16 * RING_PAGES);
	child_fork(&child, body, INSTRUCTIONS(MSEC));
	event_enable(timer.fd);
	child_run(&child);
	event_disable(timer.fd);
	for_each_sample(&timer, sample) {
		if (last && (pid_t)sample.tid == child.pid && sample.time - last > longest)
			longest = sample.time - last;
		last = (pid_t)sample.tid == child.pid ? sample.time : 0;
	}
	sampler_close(&timer);
	return longest;
}

/* Large groups, since each member that goes stops the rest. */
static void fill_list(struct perf_event_attr *attr, int cpu)
{
	for (int group = 0; group < 4; group++) {
		int leader = event_open(attr, 0, cpu);

		for (int i = 1; i < 60; i++)
			event_open_member(attr, 0, cpu, leader);
	}
}

/* CPU 1 is taken away, or its turns would be part of the delay. */
static double delay_of_two_lists_over_one(struct perf_event_attr *attr, void (*body)(void *arg))
{
	double one;

	fill_list(attr, 1);
	must(set_cpu_online(1, false));
	one = longest_delay(body);
	fill_list(attr, 0);
	return longest_delay(body) / one;
}

TEST_F(exit, an_exit_lets_interrupts_in_between_cpus)
{
	EXPECT_WITHIN(delay_of_two_lists_over_one(&self->attr, body_spin), 0.7, 1.3);
}

TEST_F(exit, an_exec_lets_interrupts_in_between_cpus)
{
	self->attr.remove_on_exec = 1;
	EXPECT_WITHIN(delay_of_two_lists_over_one(&self->attr, body_exec_spin), 0.7, 1.3);
}

TEST_HARNESS_MAIN
