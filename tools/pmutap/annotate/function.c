// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "annotate/function.h"
#include "profile/place.h"
#include "util/alloc.h"

static void count(struct hit *hit, const struct frame *frame, const struct entry *entry, bool is_self)
{
	hit->frame = frame;
	if (is_self) {
		hit->weights.self += entry->weight;
		hit->weights.samples += entry->samples;
	}
	if (hit->last_entry != entry)
		hit->weights.total += entry->weight;
	hit->last_entry = entry;
}

static void end_visit(struct function *function)
{
	struct visit *visit;

	if (!function->nr_met)
		return;
	visit = dict_get(&function->visits, function->met, function->nr_met * sizeof(*function->met), NULL);
	visit->hits = dict_key(&function->visits, visit);
	visit->count = function->nr_met;
	visit->weight += function->whole.last_entry->weight;
	function->nr_met = 0;
}

/* The kernel has many local functions of one name, so the start is part of the key. */
static void add_frame(struct function_list *list, const struct frame *frame, const struct entry *entry, bool is_self)
{
	uint64_t key[] = {
		(uintptr_t)frame->dso, (uintptr_t)frame->function, frame->has_offset ? frame->address - frame->offset : 0,
	};
	bool added;
	struct function *function = dict_get(&list->functions, key, sizeof(key), &added);
	struct hit *hit;

	if (added) {
		function->hits = DICT_OF(struct hit);
		function->visits = DICT_OF(struct visit);
	}
	if (function->whole.last_entry != entry)
		end_visit(function);
	hit = dict_get(&function->hits, &frame->address, sizeof(frame->address), NULL);
	if (hit->last_entry != entry)
		*ARRAY_PUSH(function->met, function->nr_met, function->capacity) = hit;
	count(&function->whole, frame, entry, is_self);
	count(hit, frame, entry, is_self);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct hit *a = &(*(struct function * const *)left)->whole, *b = &(*(struct function * const *)right)->whole;

	return ORDER(b->weights.self, a->weights.self) ?: ORDER(b->weights.total, a->weights.total) ?:
	       strcmp(a->frame->function, b->frame->function);
}

void functions_gather(struct function_list *list, struct profile *profile, const struct event *event,
		      const char *name)
{
	struct stack_walk walk = { profile, event };
	struct function *function;

	*list = (struct function_list){ .functions = DICT_OF(struct function) };
	while (stack_walk_next(&walk)) {
		size_t self = self_frame(&walk.stack, walk.key->waiting);

		for (size_t i = self; i < walk.stack.count; i++)
			if (!name || walk.stack.frames[i]->function == name)
				add_frame(list, walk.stack.frames[i], walk.entry, i == self);
	}
	list->all = xcalloc(list->functions.count + 1, sizeof(*list->all));
	dict_for_each(&list->functions, function) {
		end_visit(function);
		list->all[list->count++] = function;
	}
	qsort(list->all, list->count, sizeof(*list->all), heaviest_first);
}

void functions_free(struct function_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		dict_clear(&list->all[i]->hits);
		dict_clear(&list->all[i]->visits);
		free(list->all[i]->met);
	}
	dict_clear(&list->functions);
	free(list->all);
}
