/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A "gap" is anything that a recording lacks: samples that were lost or skipped, time
 * without a counter, lost side-band records.  This adds up, for each event, the records
 * that tell of gaps.
 */
#ifndef PMUTAP_PERFDATA_GAPS_H
#define PMUTAP_PERFDATA_GAPS_H

#include "perfdata/event.h"
#include "perfdata/format.h"

#define MAX_STALE_SPANS	64

struct gaps {
	/*
	 * From pmutap's PERFDATA_UPDATE_GAPS records, if the file has any, which @stated
	 * says.  They include the losses that the kernel's LOST records report.
	 */
	bool stated;
	struct perfdata_gap_counts counts;
	struct perfdata_gap_settings settings;

	uint64_t samples;		/* in the recording, whether the filter keeps them or not */
	uint64_t stale_samples;		/* of those, taken while mappings were being lost */
	uint64_t lost_records;		/* by PERF_RECORD_LOST */
	uint64_t lost_samples;		/* by PERF_RECORD_LOST_SAMPLES, which may repeat those */
	uint64_t throttles, throttled_ns;
};

struct gap_log {
	/* Struct gaps, by a pointer that the caller picks for each event. */
	struct dict events;

	/* private: */
	struct dict throttled_since;	/* by stream id */
	struct perfdata_stale_span stale[MAX_STALE_SPANS];
	size_t nr_stale;
	const void *last_event;
	struct gaps *last;
};

void gap_log_init(struct gap_log *log);
void gap_log_free(struct gap_log *log);
/* What follows is another recording, with a clock and ids of its own. */
void gap_log_restart(struct gap_log *log);

/* The gaps of @event, which start as zeroes.  @event is only a key, and is never followed. */
struct gaps *gaps_of(struct gap_log *log, const void *event);
/* Add @part's counts to @sum, which takes its settings. */
void gaps_add(struct gaps *sum, const struct gaps *part);

void gap_log_count_samples(struct gap_log *log, const void *event, uint64_t time, uint64_t count);
void gap_log_throttle(struct gap_log *log, const void *event,
		      const struct perfdata_throttle *record);
/* Whether @record is one that tells of a gap. */
bool is_gap_record(const struct perf_event_header *record);
/*
 * Add such a record to @log; they must come in the file's order.  Returns false if it is
 * malformed.
 */
bool gap_log_take(struct gap_log *log, const struct event_list *events,
		  const struct perf_event_header *record);

#endif
