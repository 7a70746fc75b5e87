/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile: the weight of each distinct stack in a stream of records, from a
 * file or live.  Samples are summed as they come, and none is kept.
 */
#ifndef PMUTAP_PROFILE_PROFILE_H
#define PMUTAP_PROFILE_PROFILE_H

#include "perfdata/gaps.h"
#include "perfdata/order.h"
#include "profile/deferred.h"
#include "profile/entry.h"
#include "profile/filter.h"
#include "profile/join.h"
#include "profile/stack.h"

/* Zeroes are good defaults. */
struct profile_options {
	struct symbol_options symbols;
	struct filter filter;
	bool by_cpu;			/* keep the samples of different CPUs apart */
};

/* What is known of the one recording that is being read. */
struct recording {
	struct time_span span;		/* of its samples */
	bool dated;
	uint64_t date_offset;		/* from its clock to nanoseconds since 1970 */
	bool marks_cuts;		/* an incomplete call chain says so itself */
	enum source_kind interrupts;
};

struct profile {
	struct profile_options options;
	struct machine machine;
	struct event_list events;
	struct stack_table stacks;
	struct dict entries;

	const char *label;		/* for warnings, where two profiles are shown; or NULL */
	const char *command;		/* that was recorded, or NULL */
	struct time_span span;		/* of all the samples */
	bool needs_span;		/* the filter wanted it before it was known */
	bool read_before;		/* so @span is known, and any damage has been told */
	bool has_trace;			/* a hardware trace, which is passed over */
	struct recording recording;
	/* Of what the filter keeps of the recordings that have ended: */
	uint64_t date;			/* of its start, in nanoseconds since 1970; or zero */
	uint64_t duration;
	uint64_t seen;			/* samples, kept or not */
	struct gap_log gaps;
	uint64_t malformed;		/* records that were skipped */

	/* private: */
	struct order order;
	struct joiner joiner;
	struct deferred deferred;
	struct dict last_counts;	/* of the samples that read their group */
	struct entry_key *key;
};

struct profile *profile_new(const struct profile_options *options);
void profile_free(struct profile *profile);

/* @name may be NULL. */
struct event *profile_add_event(struct profile *profile, const struct perf_event_attr *attr,
				const uint64_t *ids, size_t nr_ids, const char *name);
/*
 * Take the next record, which is aligned and at least a header long: one of the
 * kernel's, or PERFDATA_RECORD_{FINISHED_ROUND,BUILD_ID}.  Others are ignored.
 * It takes effect two rounds later, or at profile_flush().
 */
void profile_feed(struct profile *profile, const struct perf_event_header *record);
void profile_flush(struct profile *profile);
/* The recording's samples span these times, at least. */
void profile_cover(struct profile *profile, struct time_span span);
/* The recording has no more records. */
void profile_end_recording(struct profile *profile);
/* What comes next is another recording, whose samples are added to those so far. */
void profile_next_recording(struct profile *profile);
/* Forget the samples, but not the threads, mappings and symbols. */
void profile_clear_samples(struct profile *profile);

/* Innermost first. */
struct frame_list {
	const struct frame **frames;
	size_t count, capacity;
};

/* Set the first two and call stack_walk_next() until it returns false. */
struct stack_walk {
	struct profile *profile;
	const struct event *event;	/* NULL for all */

	const struct entry *entry;
	const struct entry_key *key;
	struct frame_list stack;

	/* private: */
	size_t next;
};

bool stack_walk_next(struct stack_walk *walk);

#endif
