/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A stream turns records, from files or straight from the rings, into resolved
 * samples.  It sorts the records by time, follows the threads and their
 * mappings, drops the samples that the filter rejects, and finds the stacks of
 * the rest.  Then it hands each sample to its consumers, and forgets it.
 */
#ifndef PMUTAP_PROFILE_STREAM_H
#define PMUTAP_PROFILE_STREAM_H

#include <stdio.h>

#include "perfdata/gaps.h"
#include "perfdata/metadata.h"
#include "perfdata/order.h"
#include "profile/deferred.h"
#include "profile/filter.h"
#include "profile/join.h"
#include "profile/splice.h"

/*
 * A consumer gets the samples of each recording in order of time, as far as the
 * recording's FINISHED_ROUND records allow.  The exception is a sample whose
 * user frames were deferred, which comes when they do.
 */
struct sample_consumer {
	resolved_sample_fn *consume;
	void *context;
	/* It has no use for times, so samples that differ in nothing else may come as one. */
	bool only_sums;
	/* It also gets notes, and the samples that the filter rejects; those weigh and count nothing. */
	bool sees_all;
	/* Unless NULL, this gets each context switch that the filter keeps.  @where has no stack. */
	void (*on_switch)(void *context, const struct resolved_sample *where, const struct perf_event_header *record);

	/* private: */
	struct sample_consumer *next;
};

struct sample_stream {
	struct filter filter;
	struct machine machine;
	struct event_list events;
	struct stack_table stacks;
	struct gap_log gaps;
	struct read_totals totals;

	const char *command;		/* that was recorded, or NULL */
	struct time_span span;		/* of all the samples */
	/*
	 * A --time in percent needs @span before the samples come.  If it was not
	 * known in time, @needs_span is set, and the caller must read the files again
	 * into a new stream; see stream_inherit().
	 */
	bool needs_span, read_before;
	bool skims;			/* samples are only counted: this is for stream_inherit() */
	bool header_only;		/* as in struct perfdata_sink */

	/* Of what the filter keeps of the recordings that have ended: */
	uint64_t date;			/* of its start, in nanoseconds since 1970; or zero */
	uint64_t duration;

	struct metadata recording;	/* of the one that is being read, or was last */

	/* private: */
	struct time_span recording_span;
	struct order order;
	struct joiner joiner;
	struct deferred deferred;
	struct splicer splicer;
	struct dict last_counts;	/* of the samples that read their group */
	struct sample_consumer *consumers;
	bool resolves_all;		/* some consumer sees all */
	uint32_t *stack;
	struct frame_list frames;
};

/* @stream must not move afterwards, and what @filter points to must outlast it. */
void stream_init(struct sample_stream *stream, const struct symbol_options *symbols,
		 const struct filter *filter);
void stream_free(struct sample_stream *stream);
/* Call this before the first record.  @consumer stays in use until the last. */
void stream_add_consumer(struct sample_stream *stream, struct sample_consumer *consumer);

/* Read one whole recording, as perfdata_read() describes. */
__must_check int stream_read(struct sample_stream *stream, FILE *file, const char *name);
/* The same for a directory, as from `perf record --threads`. */
__must_check int stream_read_directory(struct sample_stream *stream, const char *path);
/* What comes next is another recording, with its own events, threads and mappings. */
void stream_next_recording(struct sample_stream *stream);

/* Whether some generated code came too late for its samples to be sure of their names. */
bool stream_misread_code(struct sample_stream *stream);
/* Have a new @stream know from its start what @first, which is then to be freed, has learnt by its end. */
void stream_inherit(struct sample_stream *stream, struct sample_stream *first);

/* The rest is for records that come from no file.  @name may be NULL. */
struct event *stream_add_event(struct sample_stream *stream, const struct perf_event_attr *attr,
			       const uint64_t *ids, size_t nr_ids, const char *name);
/*
 * Take the next record, which must be aligned and have a whole header.  Of the
 * recorder's own records, only FINISHED_ROUND, BUILD_ID and pmutap's own
 * updates are used.  A record with a time is held back until it can be put in
 * order: at the second FINISHED_ROUND after it, or at stream_flush().
 */
void stream_feed(struct sample_stream *stream, const struct perf_event_header *record);
void stream_flush(struct sample_stream *stream);
/* The recording has no more records. */
void stream_end_recording(struct sample_stream *stream);
/*
 * Reset the events' totals and forget the locations, so that the stacks of
 * earlier samples mean nothing any more.  Threads, mappings and symbols stay.
 */
void stream_forget_samples(struct sample_stream *stream);

#endif
