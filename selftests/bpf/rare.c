// SPDX-License-Identifier: GPL-2.0-only
/* Which of an aggregated file's stacks are gathered as rare, and that no weight is lost by it. */
// guests: host
// links: cli
#include <kselftest_harness.h>

/* The CLI has its own. */
#undef ARRAY_SIZE
#undef __noreturn
#undef __printf

#include "bpf/sums.h"
#include "profile/profile.h"

#define FIELDS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | \
		 PERF_SAMPLE_CALLCHAIN)

static const struct weighted_format formats[] = {
	{ .attr.sample_type = FIELDS, .id = 1, .depth = MAX_DEPTH },
	{ .attr.sample_type = FIELDS, .id = 2, .depth = MAX_DEPTH },
};

FIXTURE(sums) {
	struct dict sums;
	struct profile *profile;
};

FIXTURE_SETUP(sums)
{
	self->sums = NO_SUMS;
	self->profile = profile_new(&(struct profile_options){});
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		stream_add_event(&self->profile->stream, &formats[i].attr,
				 &(uint64_t){ formats[i].id }, 1, NULL);
}

FIXTURE_TEARDOWN(sums)
{
	profile_free(self->profile);
	dict_clear(&self->sums);
}

static void add_stacks(struct dict *sums, int event, uintptr_t tid, int count, __u64 period)
{
	struct stack stack = { &formats[event], (void *)tid, .in_user = true };
	struct sum sum = { .key = { 1, tid }, .tally.period = period };

	while (count--) {
		stack.ip = 0x1000 + sums->count;
		sums_add(sums, &stack, &sum);
	}
}

static void feed(const struct perf_event_header *record, void *stream)
{
	stream_feed(stream, record);
}

static size_t write_to(struct profile *profile, struct dict *sums)
{
	sums_gather_rare(sums);
	return sums_write(sums, feed, &profile->stream);
}

/* As a reader finds it: the weight of a thread's rare stacks, or of its others. */
static __u64 weight(struct profile *profile, int event, int tid, bool rare)
{
	struct stack_walk walk = { profile, profile->stream.events.events[event] };
	__u64 sum = 0;

	while (stack_walk_next(&walk))
		if (walk.key->thread->tid == tid &&
		    rare == !strcmp(walk.stack.frames[0]->function, "[rare stacks]"))
			sum += walk.entry->weight;
	return sum;
}

TEST_F(sums, each_thread_keeps_the_weight_of_stacks_under_a_ten_thousandth)
{
	add_stacks(&self->sums, 0, 1, 1, 1000000 - 100 - 10 * 99 - 20 * 5);
	add_stacks(&self->sums, 0, 1, 1, 100);
	add_stacks(&self->sums, 0, 1, 10, 99);
	add_stacks(&self->sums, 0, 2, 20, 5);
	EXPECT_EQ(4, write_to(self->profile, &self->sums));
	EXPECT_EQ(990, weight(self->profile, 0, 1, true));
	EXPECT_EQ(100, weight(self->profile, 0, 2, true));
	EXPECT_EQ(1000000 - 1090, weight(self->profile, 0, 1, false));
}

TEST_F(sums, no_more_than_a_hundredth_is_gathered_lightest_first)
{
	add_stacks(&self->sums, 0, 1, 19800, 50);
	add_stacks(&self->sums, 0, 2, 1000, 5);
	add_stacks(&self->sums, 0, 3, 1, 5000);
	EXPECT_EQ(19700 + 3, write_to(self->profile, &self->sums));
	EXPECT_EQ(5000, weight(self->profile, 0, 1, true));
	EXPECT_EQ(5000, weight(self->profile, 0, 2, true));
}

TEST_F(sums, events_are_weighed_apart)
{
	add_stacks(&self->sums, 0, 1, 1, 1000000);
	add_stacks(&self->sums, 1, 1, 10, 1);
	add_stacks(&self->sums, 0, 1, 10, 1);
	EXPECT_EQ(12, write_to(self->profile, &self->sums));
	EXPECT_EQ(10, weight(self->profile, 0, 1, true));
	EXPECT_EQ(10, weight(self->profile, 1, 1, false));
}

TEST_HARNESS_MAIN
