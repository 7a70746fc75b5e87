// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "perfdata/cursor.h"
#include "perfdata/gaps.h"

/* In a LOST_SAMPLES record: perf's own --filter dropped them, as it was asked to. */
#define MISC_DROPPED_BY_FILTER	(1 << 15)

void gap_log_init(struct gap_log *log)
{
	*log = (struct gap_log){
		.events = DICT_OF(struct gaps),
		.throttled_since = DICT_OF(uint64_t),
	};
}

void gap_log_free(struct gap_log *log)
{
	dict_clear(&log->events);
	dict_clear(&log->throttled_since);
}

void gap_log_restart(struct gap_log *log)
{
	dict_clear(&log->throttled_since);
	log->nr_stale = 0;
}

struct gaps *gaps_of(struct gap_log *log, const void *event)
{
	if (!log->last || log->last_event != event) {
		log->last = dict_get(&log->events, &event, sizeof(event), NULL);
		log->last_event = event;
	}
	return log->last;
}

void gaps_add(struct gaps *sum, const struct gaps *part)
{
	for (size_t i = 0; i < ARRAY_SIZE(sum->counts.all); i++)
		sum->counts.all[i] += part->counts.all[i];
	if (part->stated)
		sum->settings = part->settings;
	sum->stated |= part->stated;
	sum->samples += part->samples;
	sum->stale_samples += part->stale_samples;
	sum->lost_records += part->lost_records;
	sum->lost_samples += part->lost_samples;
	sum->throttles += part->throttles;
	sum->throttled_ns += part->throttled_ns;
}

void gap_log_count_samples(struct gap_log *log, const void *event, uint64_t time, uint64_t count)
{
	struct gaps *gaps = gaps_of(log, event);

	gaps->samples += count;
	for (size_t i = log->nr_stale; i-- && time <= log->stale[i].until;) {
		if (time >= log->stale[i].from) {
			gaps->stale_samples += count;
			break;
		}
	}
}

void gap_log_throttle(struct gap_log *log, const void *event,
		      const struct perfdata_throttle *record)
{
	uint64_t *since = dict_get(&log->throttled_since, &record->stream_id,
				   sizeof(record->stream_id), NULL);
	struct gaps *gaps = gaps_of(log, event);

	if (record->header.type == PERF_RECORD_THROTTLE) {
		gaps->throttles++;
		*since = record->time;
		return;
	}
	if (*since && record->time > *since)
		gaps->throttled_ns += record->time - *since;
	*since = 0;
}

/* Spans come in order of time.  One that was left open comes again with its end. */
static void add_stale_span(struct gap_log *log, struct perfdata_stale_span span)
{
	size_t count = log->nr_stale;

	if (count && (span.from <= log->stale[count - 1].until || count == MAX_STALE_SPANS)) {
		log->stale[count - 1].until = span.until;
		return;
	}
	log->stale[log->nr_stale++] = span;
}

static const struct event *event_with_id(const struct event_list *events, uint64_t id)
{
	const struct event_id *found = event_list_find_id(events, id);

	return found ? found->event : NULL;
}

static bool take_update(struct gap_log *log, const struct event_list *events,
			const struct perf_event_header *record)
{
	const struct perfdata_gaps *update = (const void *)record;
	const struct perfdata_stale *stale = (const void *)record;
	const struct event *event;

	if (update->type == PERFDATA_UPDATE_STALE) {
		if (record->size < sizeof(*stale))
			return false;
		add_stale_span(log, stale->span);
		return true;
	}
	event = record->size < sizeof(*update) ? NULL : event_with_id(events, update->id);
	if (event)
		gaps_add(gaps_of(log, event), &(struct gaps){ true, update->counts, update->settings });
	return event;
}

bool is_gap_record(const struct perf_event_header *record)
{
	const struct perfdata_event_update *update = (const void *)record;

	if (record->type == PERFDATA_RECORD_EVENT_UPDATE)
		return record->size >= sizeof(*update) &&
		       (update->type == PERFDATA_UPDATE_GAPS || update->type == PERFDATA_UPDATE_STALE);
	return record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES ||
	       record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE;
}

bool gap_log_take(struct gap_log *log, const struct event_list *events,
		  const struct perf_event_header *record)
{
	struct cursor in = { (const char *)(record + 1), record->size - sizeof(*record), false };
	const struct perfdata_throttle *throttle = (const void *)record;
	const struct event *event;

	if (record->type == PERFDATA_RECORD_EVENT_UPDATE)
		return take_update(log, events, record);
	event = event_of_record(events, record);
	if (record->type == PERF_RECORD_LOST) {
		/* The event that tracks processes, in perf's files, need not be listed. */
		event = event_with_id(events, cursor_u64(&in)) ?: event;
		gaps_of(log, event)->lost_records += cursor_u64(&in);
	} else if (record->type == PERF_RECORD_LOST_SAMPLES) {
		if (!(record->misc & MISC_DROPPED_BY_FILTER))
			gaps_of(log, event)->lost_samples += cursor_u64(&in);
	} else if (record->size >= sizeof(*throttle)) {
		gap_log_throttle(log, event_with_id(events, throttle->id) ?: event, throttle);
	} else {
		return false;
	}
	return !in.overrun;
}
