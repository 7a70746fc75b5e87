// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "perfdata/cursor.h"
#include "profile/deferred.h"
#include "util/alloc.h"

/* A thread's latest stay in the kernel, during which its user frames cannot change. */
struct stay {
	uint64_t cookie;
	const struct address_space *space;
	struct dict waiting;	/* entries, so that a long stay takes no more room than its stacks */
	/* Kept once they have come, for the samples on the rest of the way out. */
	uint64_t *frames;
	size_t nr_frames;
};

void deferred_init(struct deferred *deferred, struct stack_table *stacks, struct dict *entries)
{
	*deferred = (struct deferred){
		.stacks = stacks, .entries = entries, .threads = DICT_OF(struct stay),
		.key = xmalloc(sizeof(*deferred->key) + MAX_STACK_DEPTH * sizeof(uint32_t)),
	};
}

void deferred_free(struct deferred *deferred)
{
	deferred_end(deferred);
	free(deferred->key);
}

static void release(struct deferred *deferred, struct stay *stay)
{
	struct entry_key *key = deferred->key;
	const struct entry *entry;

	dict_for_each(&stay->waiting, entry) {
		const struct entry_key *held = dict_key(&stay->waiting, entry);

		memcpy(key, held, entry_key_size(held));
		key->depth = stack_add_deferred(deferred->stacks, stay->space, stay->frames,
						stay->nr_frames, key->stack, key->depth);
		entry_add(deferred->entries, key, entry);
	}
	dict_clear(&stay->waiting);
}

static void end_stay(struct deferred *deferred, struct stay *stay)
{
	release(deferred, stay);
	free(stay->frames);
	stay->frames = NULL;
}

static struct stay *enter_stay(struct deferred *deferred, int tid, uint64_t cookie)
{
	bool added;
	struct stay *stay = dict_get(&deferred->threads, &tid, sizeof(tid), &added);

	if (added)
		stay->waiting = DICT_OF(struct entry);
	if (stay->cookie != cookie)
		end_stay(deferred, stay);
	stay->cookie = cookie;
	return stay;
}

void deferred_hold(struct deferred *deferred, const struct sample *sample,
		   const struct address_space *space, const struct entry_key *key,
		   const struct entry *entry)
{
	struct stay *stay = enter_stay(deferred, sample->tid, sample->cookie);

	stay->space = space;
	entry_add(&stay->waiting, key, entry);
	if (stay->frames)
		release(deferred, stay);
}

bool deferred_take_chain(struct deferred *deferred, const struct perf_event_header *record)
{
	struct cursor in = { (const char *)(record + 1), record->size - sizeof(*record), false };
	uint64_t cookie = cursor_u64(&in), count = cursor_u64(&in);
	const uint64_t *frames = cursor_take(&in, count, sizeof(*frames));
	/* The sample_id starts with the pid and the tid. */
	int tid = cursor_u64(&in) >> 32;
	struct stay *stay;

	if (in.overrun)
		return false;
	stay = enter_stay(deferred, tid, cookie);
	stay->frames = xreallocarray(stay->frames, count, sizeof(*frames));
	stay->nr_frames = count;
	memcpy(stay->frames, frames, count * sizeof(*frames));
	release(deferred, stay);
	return true;
}

void deferred_end_thread(struct deferred *deferred, int tid)
{
	struct stay *stay = dict_find(&deferred->threads, &tid, sizeof(tid));

	if (stay)
		end_stay(deferred, stay);
}

void deferred_end(struct deferred *deferred)
{
	struct stay *stay;

	dict_for_each(&deferred->threads, stay)
		end_stay(deferred, stay);
	dict_clear(&deferred->threads);
}
