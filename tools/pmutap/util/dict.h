/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tools' hash table, from byte strings to values of one fixed size.  An entry never
 * moves and cannot be removed by itself.  Entries are numbered from zero in the order in
 * which they were added.  A table of all zeroes is an empty set: its keys have no values.
 */
#ifndef PMUTAP_UTIL_DICT_H
#define PMUTAP_UTIL_DICT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/macros.h"

struct dict {
	size_t value_size;
	void **values;
	size_t count, capacity;
	struct dict_slot *slots;
	size_t nr_slots;
	struct dict_chunk *chunk;
};

#define DICT_OF(type)	((struct dict){ .value_size = ALIGN(sizeof(type), 8) })

#define dict_for_each(dict, value) \
	for (size_t at_ = 0; at_ < (dict)->count && ((value) = (dict)->values[at_], true); at_++)

/* The value of @key, or NULL.  A key that is a structure must have no padding. */
void *dict_find(const struct dict *dict, const void *key, size_t size);
/*
 * The same, but add @key with a value of zeroes if it is new.  *@added, unless NULL, says
 * if it was.
 */
void *dict_get(struct dict *dict, const void *key, size_t size, bool *added);
/* The key of @value, aligned to 8 and followed by a NUL. */
const void *dict_key(const struct dict *dict, const void *value);
uint32_t dict_index(const void *value);
/* Free everything; the table is then empty, and can be used again. */
void dict_clear(struct dict *dict);

/*
 * "Intern" @text: return the program's one copy of it, so that equal strings have equal
 * addresses.  The copy lasts until intern_clear().
 */
const char *intern(const char *text);
__printf(1, 2) const char *intern_printf(const char *format, ...);
void intern_clear(void);

#endif
