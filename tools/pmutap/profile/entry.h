/* SPDX-License-Identifier: GPL-2.0-only */
/* The sum of the samples that have a thread, a state and a stack in common. */
#ifndef PMUTAP_PROFILE_ENTRY_H
#define PMUTAP_PROFILE_ENTRY_H

#include "perfdata/event.h"
#include "symbols/machine.h"

/* What samples must share to be summed. */
struct entry_key {
	const struct event *event;
	const struct thread_label *thread;
	int32_t cpu;			/* -1 unless by_cpu */
	uint8_t state;			/* enum pmutap_thread_state, or zero */
	uint8_t method;			/* enum walk_method */
	uint16_t depth;
	uint32_t stack[];		/* for stack_location(), innermost first */
};

struct entry {
	uint64_t samples, weight;
	uint64_t records;		/* fewer than @samples if the recorder summed them */
};

static inline size_t entry_key_size(const struct entry_key *key)
{
	return sizeof(*key) + key->depth * sizeof(*key->stack);
}

static inline void entry_add(struct dict *entries, const struct entry_key *key,
			     const struct entry *more)
{
	struct entry *entry = dict_get(entries, key, entry_key_size(key), NULL);

	entry->samples += more->samples;
	entry->weight += more->weight;
	entry->records += more->records;
}

#endif
