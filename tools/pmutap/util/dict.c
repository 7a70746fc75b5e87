// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/dict.h"

#define CHUNK_SIZE	(60 * 1024)

/* An entry is this, the value, and the key. */
struct dict_head {
	uint32_t index;
	uint32_t key_size;
};

struct dict_slot {
	uint32_t hash;
	uint32_t number;	/* the entry's index plus one; zero if free */
};

struct dict_chunk {
	struct dict_chunk *previous;
	size_t used, size;
	char bytes[];
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

static uint32_t hash_bytes(const unsigned char *bytes, size_t size)
{
	uint64_t hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *bytes++;
	return mix(mix(hash, word), 0) >> 32;
}

static const struct dict_head *head_of(const void *value)
{
	return (const struct dict_head *)value - 1;
}

const void *dict_key(const struct dict *dict, const void *value)
{
	return (const char *)value + dict->value_size;
}

uint32_t dict_index(const void *value)
{
	return head_of(value)->index;
}

/* The slot that holds @key, or the free one where it belongs. */
static struct dict_slot *probe(const struct dict *dict, uint32_t hash, const void *key, size_t size)
{
	for (size_t at = hash;; at++) {
		struct dict_slot *slot = &dict->slots[at & (dict->nr_slots - 1)];
		const void *value;

		if (!slot->number)
			return slot;
		if (slot->hash != hash)
			continue;
		value = dict->values[slot->number - 1];
		if (head_of(value)->key_size == size && !memcmp(dict_key(dict, value), key, size))
			return slot;
	}
}

static void grow_slots(struct dict *dict)
{
	size_t nr_slots = dict->nr_slots ? 2 * dict->nr_slots : 16;
	struct dict_slot *slots = xcalloc(nr_slots, sizeof(*slots));

	for (size_t i = 0; i < dict->nr_slots; i++) {
		size_t at = dict->slots[i].hash;

		if (!dict->slots[i].number)
			continue;
		while (slots[at & (nr_slots - 1)].number)
			at++;
		slots[at & (nr_slots - 1)] = dict->slots[i];
	}
	free(dict->slots);
	dict->slots = slots;
	dict->nr_slots = nr_slots;
}

static void *allocate(struct dict *dict, size_t size)
{
	struct dict_chunk *chunk = dict->chunk;

	if (!chunk || chunk->size - chunk->used < size) {
		size_t room = max(size, (size_t)(chunk ? CHUNK_SIZE : 1024));

		chunk = xcalloc(1, sizeof(*chunk) + room);
		chunk->previous = dict->chunk;
		chunk->size = room;
		dict->chunk = chunk;
	}
	chunk->used += size;
	return chunk->bytes + chunk->used - size;
}

static void append(struct dict *dict, const void *key, size_t size)
{
	struct dict_head *head;

	if (dict->count >= INT32_MAX)
		out_of_room("more than 2147483647 distinct things to keep apart");
	head = allocate(dict, sizeof(*head) + dict->value_size + ALIGN(size + 1, 8));
	head->index = dict->count;
	head->key_size = size;
	memcpy((char *)(head + 1) + dict->value_size, key, size);
	*ARRAY_PUSH(dict->values, dict->count, dict->capacity) = head + 1;
}

void *dict_find(const struct dict *dict, const void *key, size_t size)
{
	uint32_t number = dict->count ? probe(dict, hash_bytes(key, size), key, size)->number : 0;

	return number ? dict->values[number - 1] : NULL;
}

void *dict_get(struct dict *dict, const void *key, size_t size, bool *added)
{
	uint32_t hash = hash_bytes(key, size);
	struct dict_slot *slot;

	if (dict->count >= dict->nr_slots / 4 * 3)
		grow_slots(dict);
	slot = probe(dict, hash, key, size);
	if (added)
		*added = !slot->number;
	if (!slot->number) {
		append(dict, key, size);
		*slot = (struct dict_slot){ hash, dict->count };
	}
	return dict->values[slot->number - 1];
}

void dict_clear(struct dict *dict)
{
	while (dict->chunk) {
		struct dict_chunk *chunk = dict->chunk;

		dict->chunk = chunk->previous;
		free(chunk);
	}
	free(dict->values);
	free(dict->slots);
	*dict = (struct dict){ .value_size = dict->value_size };
}

static struct dict strings;

const char *intern(const char *text)
{
	return dict_key(&strings, dict_get(&strings, text, strlen(text), NULL));
}

const char *intern_printf(const char *format, ...)
{
	const char *result;
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	va_end(args);
	result = intern(text);
	free(text);
	return result;
}

void intern_clear(void)
{
	dict_clear(&strings);
}
