// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "live/feed.h"
#include "perfdata/record.h"
#include "util/clock.h"
#include "util/message.h"

/* How long a flush waits for the unwind tables that its samples need. */
#define TABLE_WAIT		(200 * NSEC_PER_MSEC)
#define MODULE_CHECK_INTERVAL	(500 * NSEC_PER_MSEC)

int feed_open(struct feed *feed, struct sampling *sampling, const struct target *target,
	      const struct profile_options *options)
{
	const struct sampled_event *event;
	struct sample_stream *stream;
	int status;

	*feed = (struct feed){};
	status = sampler_open(&feed->sampler, sampling, target);
	if (status)
		return status;
	event = feed->sampler.events;
	feed->profile = profile_new(options);
	stream = &feed->profile->stream;
	feed->event = stream_add_event(stream, &event->attr, (const uint64_t *)event->ids, event->nr_ids,
				       event->name);
	join_events(&stream->joiner, &stream->events, &stream->filter);
	stream->recording.by_pmutap = true;
	stream->recording.by_tables = feed->sampler.tables;
	status = sideband_init(&feed->sideband, &feed->sampler, target, CACHE_UNREACHABLE);
	if (status)
		return status;
	gap_stats_init(&feed->gap_stats, &feed->sampler, sampling, target);
	status = session_switch(feed->sampler.sideband, true);
	if (!status)
		sideband_snapshot(&feed->sideband, &feed->records);
	return status;
}

void feed_close(struct feed *feed)
{
	collector_close(&feed->sideband.collector);
	sampler_close(&feed->sampler);
}

static void take_whole(struct feed *feed, const struct perf_event_header *record)
{
	struct bytes translated = {};

	if (!translator_wants(record)) {
		stream_feed(&feed->profile->stream, record);
		return;
	}
	translate(feed->sampler.translator, record, &translated);
	for_each_record(record, translated.data, translated.size)
		stream_feed(&feed->profile->stream, record);
	free(translated.data);
}

static int take_sample(const struct perf_event_header *record, void *context)
{
	struct feed *feed = context;

	feed->samples += record->type == PERF_RECORD_SAMPLE || record->type == PMUTAP_RECORD_PARTIAL_SAMPLE;
	if (feed->discards)
		return 0;
	if (feed->sampler.finisher && finisher_wants(feed->sampler.finisher, record))
		finisher_hold(feed->sampler.finisher, record);
	else
		take_whole(feed, record);
	return 0;
}

static void take_sideband(struct feed *feed)
{
	const struct perf_event_header *record;

	for_each_record(record, feed->records.data, feed->records.size) {
		stream_feed(&feed->profile->stream, record);
		if (feed->sampler.finisher)
			finisher_note(feed->sampler.finisher, record);
	}
	feed->records.size = 0;
}

static void take_finished(struct feed *feed)
{
	struct bytes *finished = finisher_output(feed->sampler.finisher);
	const struct perf_event_header *record;

	for_each_record(record, finished->data, finished->size)
		take_whole(feed, record);
	finished->size = 0;
}

static void read_modules(struct feed *feed)
{
	size_t known = feed->sideband.kernel.count;

	feed->next_module_check = deadline_in(MODULE_CHECK_INTERVAL);
	sideband_read_modules(&feed->sideband, &feed->records);
	if (feed->sideband.kernel.count != known)
		kernel_forget_lists(&feed->profile->stream.machine.dsos.kernel);
}

int feed_read_sideband(struct feed *feed)
{
	return sideband_read(&feed->sideband, &feed->records);
}

int feed_drain(struct feed *feed)
{
	struct perf_event_header mark = { PERFDATA_RECORD_FINISHED_ROUND, 0, sizeof(mark) };
	struct finisher *finisher = feed->sampler.finisher;
	int err;

	if (feed_read_sideband(feed))
		return EXIT_FAILURE;
	if (now_ns() >= feed->next_module_check && !feed->discards)
		read_modules(feed);
	take_sideband(feed);
	err = pmutap_session_read(feed->sampler.samples, take_sample, feed);
	if (err)
		return fail("cannot read a ring: %s", strerror(-err));
	if (finisher) {
		finisher_end_pass(finisher);
		take_finished(feed);
	}
	if (!finisher || finisher_end_round(finisher))
		stream_feed(&feed->profile->stream, &mark);
	return 0;
}

int feed_count_gaps(struct feed *feed)
{
	if (sideband_settle(&feed->sideband, &feed->records))
		return EXIT_FAILURE;
	gap_stats_update(&feed->gap_stats, NULL, sideband_lost(&feed->sideband), &feed->records);
	feed->next_module_check = 0;
	return feed_drain(feed);
}

void feed_sync_code(struct feed *feed, uint64_t deadline)
{
	collector_sync(&feed->sideband.collector, false, deadline, &feed->records);
}

void feed_flush(struct feed *feed)
{
	if (feed->sampler.finisher) {
		tables_settle(feed->sampler.tables, deadline_in(TABLE_WAIT));
		take_finished(feed);
	}
	stream_flush(&feed->profile->stream);
}
