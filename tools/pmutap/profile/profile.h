/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile is the consumer of a stream that sums its samples.  It keeps one
 * entry for each distinct stack of each thread, so its size does not depend on
 * the number of samples.  Tables, trees and exports are made from the entries.
 */
#ifndef PMUTAP_PROFILE_PROFILE_H
#define PMUTAP_PROFILE_PROFILE_H

#include "profile/history.h"

/* What samples must share to be summed.  It has no padding. */
struct entry_key {
	const struct event *event;	/* a whole; see join.h */
	const struct thread_label *thread;
	uint64_t time;			/* rounded down to time_quantum; zero without one */
	int32_t cpu;			/* -1 unless by_cpu */
	uint8_t state:7;		/* enum pmutap_thread_state, or zero */
	uint8_t waiting:1;		/* see self_frame() */
	uint8_t method;			/* enum walk_method */
	uint16_t depth;
	uint32_t stack[];		/* for stack_location(), innermost first */
};

struct entry {
	uint64_t samples, weight;
	uint64_t records;		/* fewer than @samples after `record --aggregate` */
};

/* Zeroes are good defaults. */
struct profile_options {
	struct symbol_options symbols;
	struct filter filter;
	bool by_cpu;			/* keep the samples of different CPUs apart */
	uint64_t time_quantum;		/* and of times that differ by this; or zero */
	bool history;			/* keep each sample too */
	bool sums_nothing;		/* the caller keeps entries of its own; see profile_sum() */
};

struct profile {
	struct sample_stream stream;	/* feed this; other consumers may be added to it */
	struct dict entries;
	struct history *history;	/* or NULL */
	bool by_cpu;
	uint64_t time_quantum;
	const char *label;		/* for warnings, where two profiles are shown; or NULL */

	/* private: */
	struct sample_consumer consumer;
	struct entry_key *key;
};

struct profile *profile_new(const struct profile_options *options);
void profile_free(struct profile *profile);
/* Add @sample to @entries, which are as the profile's own. */
void profile_sum(struct profile *profile, struct dict *entries, const struct resolved_sample *sample);
/* Once all is read, make the entries afresh by blame.h.  It needs the history. */
void profile_blame(struct profile *profile);
/* Forget the samples, but not the threads, mappings and symbols. */
void profile_clear_samples(struct profile *profile);

/*
 * A visit to each entry, with its frames.  Set @profile and @event, leave the
 * rest zero, and call stack_walk_next() until it returns false.
 */
struct stack_walk {
	struct profile *profile;
	const struct event *event;	/* NULL for all */
	const struct dict *entries;	/* NULL for the profile's own */

	const struct entry *entry;
	const struct entry_key *key;
	struct frame_list stack;

	/* private: */
	size_t next;
};

bool stack_walk_next(struct stack_walk *walk);

#endif
