// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "perfdata/cursor.h"
#include "profile/deferred.h"
#include "util/alloc.h"

/* What waiting samples must share to be merged.  It has no padding. */
struct held_key {
	const struct event *event;
	const struct thread_label *thread;
	uint64_t serial;	/* zero unless they are kept apart */
	int32_t cpu;
	uint8_t state, method;
	uint16_t depth;
	uint32_t stack[];
};

struct held {
	uint64_t time;		/* of the first */
	uint64_t weight, samples, records;
	uint64_t ip, address;
	size_t raw_size;	/* if they are kept apart, the raw data follows the stack in the key */
};

/* A thread's latest stay in the kernel, during which its user frames cannot change. */
struct stay {
	uint64_t cookie;
	const struct address_space *space;
	struct dict waiting;	/* struct held; merged, a long stay needs little room */
	/* Kept once they have come, for the samples on the rest of the way out. */
	uint64_t *frames;
	size_t nr_frames;
};

void deferred_init(struct deferred *deferred, struct stack_table *stacks, resolved_sample_fn *emit,
		   void *context)
{
	*deferred = (struct deferred){
		.stacks = stacks, .emit = emit, .context = context, .threads = DICT_OF(struct stay),
		.key = xmalloc(sizeof(*deferred->key) + MAX_STACK_DEPTH * sizeof(uint32_t) + UINT16_MAX),
	};
}

void deferred_free(struct deferred *deferred)
{
	struct stay *stay;

	dict_for_each(&deferred->threads, stay) {
		dict_clear(&stay->waiting);
		free(stay->frames);
	}
	dict_clear(&deferred->threads);
	free(deferred->key);
}

static void release(struct deferred *deferred, struct stay *stay)
{
	uint32_t *stack = deferred->key->stack;
	const struct held *held;

	dict_for_each(&stay->waiting, held) {
		const struct held_key *key = dict_key(&stay->waiting, held);
		struct resolved_sample sample = {
			.event = key->event, .thread = key->thread, .time = held->time,
			.cpu = key->cpu, .state = key->state, .method = key->method,
			.weight = held->weight, .samples = held->samples, .records = held->records,
			.stack = stack, .ip = held->ip, .address = held->address,
			.raw = held->raw_size ? key->stack + key->depth : NULL, .raw_size = held->raw_size,
		};

		memcpy(stack, key->stack, key->depth * sizeof(*stack));
		sample.depth = stack_add_deferred(deferred->stacks, stay->space, stay->frames,
						  stay->nr_frames, stack, key->depth);
		deferred->emit(deferred->context, &sample);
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
		stay->waiting = DICT_OF(struct held);
	if (stay->cookie != cookie)
		end_stay(deferred, stay);
	stay->cookie = cookie;
	return stay;
}

void deferred_hold(struct deferred *deferred, const struct resolved_sample *sample, int tid,
		   uint64_t cookie, const struct address_space *space)
{
	struct stay *stay = enter_stay(deferred, tid, cookie);
	size_t stack_size = sample->depth * sizeof(*sample->stack);
	size_t raw_size = deferred->keep_apart ? sample->raw_size : 0;
	struct held_key *key = deferred->key;
	struct held *held;

	*key = (struct held_key){
		sample->event, sample->thread, deferred->keep_apart ? ++deferred->serial : 0,
		sample->cpu, sample->state, sample->method, sample->depth,
	};
	memcpy(key->stack, sample->stack, stack_size);
	if (raw_size)
		memcpy(key->stack + sample->depth, sample->raw, raw_size);
	held = dict_get(&stay->waiting, key, sizeof(*key) + stack_size + raw_size, NULL);
	held->ip = sample->ip;
	held->address = sample->address;
	held->raw_size = raw_size;
	held->time = held->time ?: sample->time;
	held->weight += sample->weight;
	held->samples += sample->samples;
	held->records += sample->records;
	stay->space = space;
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
