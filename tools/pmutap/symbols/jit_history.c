// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "symbols/jit_history.h"
#include "util/alloc.h"
#include "util/dict.h"

struct jit_entry {
	struct jit_code code;		/* its strings are interned */
	size_t serial;			/* of two with one time, the later counts */
	struct jit_line lines[];
};

static void put_in(struct range_map *map, struct jit_entry *entry)
{
	range_map_insert(map, &(struct mapping){ entry->code.start, entry->code.start + entry->code.size, 0, entry });
}

void jit_history_add(struct jit_history *history, const struct jit_code *code, uint64_t reached)
{
	struct jit_entry *entry = xmalloc(sizeof(*entry) + code->nr_lines * sizeof(*entry->lines));

	*entry = (struct jit_entry){ *code, history->count };
	entry->code.name = intern(code->name);
	entry->code.lines = entry->lines;
	for (size_t i = 0; i < code->nr_lines; i++) {
		entry->lines[i] = code->lines[i];
		entry->lines[i].file = intern(code->lines[i].file);
	}
	history->unsorted |= history->count > history->applied &&
			     code->time < history->entries[history->count - 1]->code.time;
	history->was_late |= code->time < reached;
	*ARRAY_PUSH(history->entries, history->count, history->capacity) = entry;
	put_in(&history->last, entry);
}

void jit_history_free(struct jit_history *history)
{
	while (history->count)
		free(history->entries[--history->count]);
	free(history->entries);
	range_map_clear(&history->present);
	range_map_clear(&history->last);
}

static int by_time(const void *left, const void *right)
{
	const struct jit_entry *a = *(struct jit_entry *const *)left, *b = *(struct jit_entry *const *)right;

	return ORDER(a->code.time, b->code.time) ?: ORDER(a->serial, b->serial);
}

bool jit_history_advance(struct jit_history *history, uint64_t time)
{
	size_t before = history->applied;

	if (history->unsorted)
		qsort(history->entries + before, history->count - before, sizeof(*history->entries), by_time);
	history->unsorted = false;
	while (history->applied < history->count && history->entries[history->applied]->code.time <= time)
		put_in(&history->present, history->entries[history->applied++]);
	return history->applied != before;
}

static const struct jit_code *code_in(const struct range_map *map, uint64_t address)
{
	const struct mapping *found = range_map_find(map, address);

	return found ? found->object : NULL;
}

const struct jit_code *jit_history_present(const struct jit_history *history, uint64_t address)
{
	return code_in(&history->present, address);
}

const struct jit_code *jit_history_last(const struct jit_history *history, uint64_t address)
{
	return code_in(&history->last, address);
}

static int by_start(const void *left, const void *right)
{
	return ORDER((*(struct jit_code *const *)left)->start, (*(struct jit_code *const *)right)->start);
}

/* A late function does no harm unless another has been at its address. */
bool jit_history_misled(struct jit_history *history)
{
	const struct jit_code **codes, *furthest = NULL;
	bool overlap = false;

	if (!history->was_late)
		return false;
	codes = memcpy(xcalloc(history->count, sizeof(*codes)), history->entries, history->count * sizeof(*codes));
	qsort(codes, history->count, sizeof(*codes), by_start);
	for (size_t i = 0; i < history->count && !overlap; i++) {
		uint64_t end = furthest ? furthest->start + furthest->size : 0;

		overlap = codes[i]->start < end && (codes[i]->name != furthest->name || codes[i]->start != furthest->start);
		if (codes[i]->start + codes[i]->size > end)
			furthest = codes[i];
	}
	free(codes);
	return overlap;
}

void jit_history_rewind(struct jit_history *history)
{
	range_map_clear(&history->present);
	history->applied = 0;
	history->unsorted = true;
	history->was_late = false;
}

/* Runtimes list them in no promised order.  The first also covers the prologue before it. */
const struct jit_line *jit_code_line(const struct jit_code *code, uint64_t address)
{
	const struct jit_line *best = NULL;

	for (size_t i = 0; i < code->nr_lines; i++) {
		const struct jit_line *line = &code->lines[i];

		if (line->offset <= address - code->start && (!best || line->offset >= best->offset))
			best = line;
	}
	best = best ?: code->nr_lines ? code->lines : NULL;
	return best && best->line && *best->file ? best : NULL;
}
