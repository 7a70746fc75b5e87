/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Samples that wait for their user frames.  With `--call-graph fp,defer` those
 * come in a later record; see PERFDATA_CONTEXT_USER_DEFERRED.
 */
#ifndef PMUTAP_PROFILE_DEFERRED_H
#define PMUTAP_PROFILE_DEFERRED_H

#include "profile/resolved_sample.h"
#include "profile/stack.h"

struct deferred {
	/* Unless this is set, waiting samples that differ only in their time are merged. */
	bool keep_apart;

	/* private: */
	struct stack_table *stacks;
	resolved_sample_fn *emit;
	void *context;
	struct dict threads;
	struct held_key *key;
	uint64_t serial;
};

/* @emit gets each sample when its stack is complete. */
void deferred_init(struct deferred *deferred, struct stack_table *stacks, resolved_sample_fn *emit,
		   void *context);
/* Drops the samples that still wait. */
void deferred_free(struct deferred *deferred);

/* Keep a copy of @sample, whose thread runs in @space, until the frames for @cookie come. */
void deferred_hold(struct deferred *deferred, const struct resolved_sample *sample, int tid,
		   uint64_t cookie, const struct address_space *space);
/* Takes a PERFDATA_RECORD_CALLCHAIN_DEFERRED, and returns false if it is malformed. */
bool deferred_take_chain(struct deferred *deferred, const struct perf_event_header *record);
/* No more frames will come for this thread, or for any: emit what waits, marked as cut. */
void deferred_end_thread(struct deferred *deferred, int tid);
void deferred_end(struct deferred *deferred);

#endif
