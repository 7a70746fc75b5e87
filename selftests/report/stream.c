// SPDX-License-Identifier: GPL-2.0-only
// guests: host
// links: cli
/* A consumer of the stream sees each sample, resolved and in order, beside the sums. */
#include <kselftest_harness.h>

/* The CLI has its own. */
#undef ARRAY_SIZE
#undef __noreturn
#undef __printf

#include "perfdata/record.h"
#include "profile/profile.h"

#define PID	100
#define TID	101
#define INNER	0xffff000000001000ULL
#define OUTER	0xffff000000002000ULL
#define COOKIE	7

struct seen {
	struct resolved_sample sample;
	char frames[128];
};

FIXTURE(stream) {
	struct profile *profile;
	struct sample_stream *stream;
	struct sample_consumer consumer;
	struct event *event;
	struct seen seen[4];
	size_t count;
};

static void consume(void *context, const struct resolved_sample *sample)
{
	FIXTURE_DATA(stream) * const self = context;
	struct seen *seen = &self->seen[self->count++ % ARRAY_SIZE(self->seen)];
	struct frame_list list = {};
	char *end = seen->frames;

	seen->sample = *sample;
	stack_frames(&self->stream->stacks, sample->stack, sample->depth, &list);
	for (size_t i = 0; i < list.count; i++)
		end += sprintf(end, "%s;", list.frames[i]->function);
	free(list.frames);
}

/* A side-band record that ends in @name and a sample_id.  It takes effect at @time. */
static void feed_named(struct sample_stream *stream, __u32 type, const void *start, size_t size,
		       const char *name, __u64 time)
{
	__u64 sample_id[] = { 0, time, 0 };
	struct bytes record = {};

	record_begin(&record, type, 0, start, size);
	bytes_add_name(&record, name, sizeof(__u64));
	bytes_add(&record, sample_id, sizeof(sample_id));
	stream_feed(stream, record_end(&record, 0));
	free(record.data);
}

static void name_thread(struct sample_stream *stream, const char *name, __u64 time)
{
	struct perfdata_comm comm = { .pid = PID, .tid = TID };

	feed_named(stream, PERF_RECORD_COMM, &comm, sizeof(comm), name, time);
}

static void name_function(struct sample_stream *stream, const char *name, __u64 start)
{
	struct perfdata_ksymbol symbol = { .start = start, .len = 0x100 };

	feed_named(stream, PERF_RECORD_KSYMBOL, &symbol, sizeof(symbol), name, 0);
}

static void feed_sample(struct sample_stream *stream, __u64 time, __u32 cpu, __u64 period,
			bool deferred)
{
	size_t length = deferred ? 5 : 3;
	struct {
		struct perf_event_header header;
		__u64 ip;
		__u32 pid, tid;
		__u64 time, cpu, period, length, chain[5];
	} record = {
		{ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, sizeof(record) - 8 * (5 - length) },
		INNER, PID, TID, time, cpu, period, length,
		{ PERF_CONTEXT_KERNEL, INNER, OUTER + 8, PERFDATA_CONTEXT_USER_DEFERRED, COOKIE },
	};

	stream_feed(stream, &record.header);
}

FIXTURE_SETUP(stream)
{
	static const struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
		.sample_id_all = 1,
	};

	self->profile = profile_new(&(struct profile_options){});
	self->stream = &self->profile->stream;
	self->consumer = (struct sample_consumer){ consume, self };
	stream_add_consumer(self->stream, &self->consumer);
	self->event = stream_add_event(self->stream, &attr, NULL, 0, "cycles");
	name_function(self->stream, "inner", INNER);
	name_function(self->stream, "outer", OUTER);
	name_thread(self->stream, "first", 0);
}

FIXTURE_TEARDOWN(stream)
{
	profile_free(self->profile);
}

TEST_F(stream, samples_come_one_by_one_in_order_of_time)
{
	static const char * const comms[] = { "first", "first", "second" };

	feed_sample(self->stream, 3000, 2, 30, false);
	feed_sample(self->stream, 1000, 0, 10, false);
	name_thread(self->stream, "second", 2500);
	feed_sample(self->stream, 2000, 1, 20, false);
	stream_end_recording(self->stream);

	ASSERT_EQ(3, self->count);
	for (int i = 0; i < 3; i++) {
		const struct resolved_sample *sample = &self->seen[i].sample;

		EXPECT_EQ(1000 * (i + 1), sample->time);
		EXPECT_EQ(i, sample->cpu);
		EXPECT_EQ(10 * (i + 1), sample->weight);
		EXPECT_EQ(self->event, sample->event);
		EXPECT_EQ(PID, sample->thread->pid);
		EXPECT_EQ(TID, sample->thread->tid);
		EXPECT_STREQ(comms[i], sample->thread->comm);
		EXPECT_STREQ("inner;outer;", self->seen[i].frames);
	}
	EXPECT_EQ(2, self->profile->entries.count);
	EXPECT_EQ(60, self->event->weight);
}

TEST_F(stream, the_filter_applies_to_every_consumer)
{
	self->stream->filter.from = (struct time_bound){ TIME_ABSOLUTE, 1500 };
	feed_sample(self->stream, 1000, 0, 10, false);
	feed_sample(self->stream, 2000, 0, 20, false);
	stream_end_recording(self->stream);

	ASSERT_EQ(1, self->count);
	EXPECT_EQ(2000, self->seen[0].sample.time);
	EXPECT_EQ(20, self->event->weight);
}

TEST_F(stream, deferred_samples_wait_and_keep_their_times)
{
	feed_sample(self->stream, 1000, 0, 10, true);
	feed_sample(self->stream, 2000, 0, 10, true);
	stream_flush(self->stream);
	EXPECT_EQ(0, self->count);
	stream_end_recording(self->stream);

	ASSERT_EQ(2, self->count);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(1000 * (i + 1), self->seen[i].sample.time);
		EXPECT_STREQ("inner;outer;[cut: user frames missing];", self->seen[i].frames);
	}
	EXPECT_EQ(1, self->profile->entries.count);
}

TEST_HARNESS_MAIN
