/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A map from ranges of addresses to objects.  As with mmap(), a new range replaces what it
 * overlaps.
 */
#ifndef PMUTAP_SYMBOLS_RANGE_MAP_H
#define PMUTAP_SYMBOLS_RANGE_MAP_H

#include <stdint.h>

struct mapping {
	uint64_t start, end;
	uint64_t bias;		/* an address plus this is its offset in @object */
	void *object;
};

struct range_map {
	struct range_node *root;
};

/* An empty range, or one that wraps around, is ignored. */
void range_map_insert(struct range_map *map, const struct mapping *mapping);
const struct mapping *range_map_find(const struct range_map *map, uint64_t address);
/*
 * Make @to a copy of @from.  This is cheap: the two share memory, apart from what either
 * changes later.
 */
void range_map_copy(struct range_map *to, const struct range_map *from);
void range_map_clear(struct range_map *map);

#endif
