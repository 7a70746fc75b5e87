// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "profile/blame.h"
#include "profile/profile.h"
#include "util/alloc.h"

void profile_sum(struct profile *profile, struct dict *entries, const struct resolved_sample *sample)
{
	size_t stack_size = sample->depth * sizeof(*sample->stack);
	struct entry_key *key = profile->key;
	struct entry *entry;

	key->event = sample->event->whole;
	key->thread = sample->thread;
	key->time = profile->time_quantum ? sample->time - sample->time % profile->time_quantum : 0;
	key->cpu = profile->by_cpu ? sample->cpu : -1;
	key->state = sample->state;
	key->waiting = sample->waiting;
	key->method = sample->method;
	key->depth = sample->depth;
	memcpy(key->stack, sample->stack, stack_size);

	entry = dict_get(entries, key, sizeof(*key) + stack_size, NULL);
	entry->samples += sample->samples;
	entry->weight += sample->weight;
	entry->records += sample->records;
}

static void add_sample(void *context, const struct resolved_sample *sample)
{
	struct profile *profile = context;

	profile_sum(profile, &profile->entries, sample);
}

struct profile *profile_new(const struct profile_options *options)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->entries = DICT_OF(struct entry);
	profile->by_cpu = options->by_cpu;
	profile->time_quantum = options->time_quantum;
	profile->key = xmalloc(sizeof(*profile->key) + MAX_STACK_DEPTH * sizeof(uint32_t));
	profile->consumer = (struct sample_consumer){ add_sample, profile, .only_sums = !options->time_quantum };
	stream_init(&profile->stream, &options->symbols, &options->filter);
	if (!options->sums_nothing)
		stream_add_consumer(&profile->stream, &profile->consumer);
	if (options->history)
		profile->history = history_new(&profile->stream);
	return profile;
}

void profile_free(struct profile *profile)
{
	stream_free(&profile->stream);
	dict_clear(&profile->entries);
	history_free(profile->history);
	free(profile->key);
	free(profile);
}

void profile_blame(struct profile *profile)
{
	struct history *history = profile->history;

	blame(history, &profile->stream);
	dict_clear(&profile->entries);
	for_each_moment(at, history)
		add_sample(profile, &(struct resolved_sample){
			.event = at->event, .thread = at->thread, .time = at->until, .cpu = at->cpu,
			.state = at->state, .method = at->method, .waiting = at->waiting,
			.weight = at->weight, .samples = at->samples, .records = at->records,
			.stack = at->stack->locations, .depth = at->stack->depth,
		});
}

void profile_clear_samples(struct profile *profile)
{
	stream_forget_samples(&profile->stream);
	dict_clear(&profile->entries);
}

bool stack_walk_next(struct stack_walk *walk)
{
	struct stack_table *stacks = &walk->profile->stream.stacks;
	const struct dict *entries = walk->entries ?: &walk->profile->entries;

	while (walk->next < entries->count) {
		walk->entry = entries->values[walk->next++];
		walk->key = dict_key(entries, walk->entry);
		if (!walk->event || walk->key->event == walk->event) {
			stack_table_name(stacks);
			stack_frames(stacks, walk->key->stack, walk->key->depth, &walk->stack);
			return true;
		}
	}
	free(walk->stack.frames);
	walk->stack = (struct frame_list){};
	return false;
}
