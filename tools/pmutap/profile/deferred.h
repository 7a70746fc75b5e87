/* SPDX-License-Identifier: GPL-2.0-only */
/* Samples that wait for their user frames; see PERFDATA_CONTEXT_USER_DEFERRED. */
#ifndef PMUTAP_PROFILE_DEFERRED_H
#define PMUTAP_PROFILE_DEFERRED_H

#include "profile/entry.h"
#include "profile/stack.h"

struct deferred {
	struct stack_table *stacks;
	struct dict *entries;		/* where a sample goes when its stack is complete */

	/* private: */
	struct dict threads;
	struct entry_key *key;
};

void deferred_init(struct deferred *deferred, struct stack_table *stacks, struct dict *entries);
void deferred_free(struct deferred *deferred);

/* @key has the frames that @sample came with. */
void deferred_hold(struct deferred *deferred, const struct sample *sample,
		   const struct address_space *space, const struct entry_key *key,
		   const struct entry *entry);
/* Takes a PERFDATA_RECORD_CALLCHAIN_DEFERRED, and returns false if it is malformed. */
bool deferred_take_chain(struct deferred *deferred, const struct perf_event_header *record);
/* No more frames will come for this thread, or for any: mark the stacks that wait as cut. */
void deferred_end_thread(struct deferred *deferred, int tid);
void deferred_end(struct deferred *deferred);

#endif
