// SPDX-License-Identifier: GPL-2.0-only
// guests: host
// links: cli
/* What `record --aggregate` writes of its counts is what a reader finds. */
#include <kselftest_harness.h>

/* The CLI has its own. */
#undef ARRAY_SIZE
#undef __noreturn
#undef __printf

#include "bpf/sums.h"
#include "profile/profile.h"

static void feed(const struct perf_event_header *record, void *stream)
{
	stream_feed(stream, record);
}

TEST(a_sum_keeps_its_number_of_samples_and_its_end)
{
	static const struct weighted_format format = {
		.attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				    PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
		.depth = MAX_DEPTH,
		.until = 9000,
	};
	struct profile *profile = profile_new(&(struct profile_options){});
	struct event *event = stream_add_event(&profile->stream, &format.attr, NULL, 0, NULL);
	struct stack stack = { &format, .ip = 0x1000, .in_user = true };
	struct dict sums = NO_SUMS;

	for (__u64 samples = 3; samples <= 4; samples++)
		sums_add(&sums, &stack, &(struct sum){
			{ 1, 1 }, { .period = 100 * samples, .samples = samples, .time = 1000 },
		});
	EXPECT_EQ(1, sums_write(&sums, feed, &profile->stream));
	stream_end_recording(&profile->stream);
	EXPECT_EQ(7, event->samples);
	EXPECT_EQ(700, event->weight);
	EXPECT_EQ(8000, profile->stream.duration);
	dict_clear(&sums);
	profile_free(profile);
}

TEST_HARNESS_MAIN
