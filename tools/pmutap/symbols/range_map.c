// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdlib.h>

#include "symbols/range_map.h"
#include "util/alloc.h"
#include "util/message.h"

/* Those in the tree are disjoint, so to overlap can stand for being equal. */
static int compare(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static void add_part(struct range_map *map, const struct mapping *of, uint64_t start, uint64_t end)
{
	struct mapping *part;

	if (start >= end)
		return;
	part = xmalloc(sizeof(*part));
	*part = (struct mapping){ start, end, of->bias, of->object };
	if (!tsearch(part, &map->root, compare))
		die("out of memory");
}

static struct mapping *find_overlap(const struct range_map *map, const struct mapping *with)
{
	struct mapping **node = with->start < with->end ? tfind(with, &map->root, compare) : NULL;

	return node ? *node : NULL;
}

void range_map_insert(struct range_map *map, const struct mapping *mapping)
{
	struct mapping *old;

	while ((old = find_overlap(map, mapping))) {
		tdelete(old, &map->root, compare);
		add_part(map, old, old->start, mapping->start);
		add_part(map, old, mapping->end, old->end);
		free(old);
	}
	add_part(map, mapping, mapping->start, mapping->end);
}

const struct mapping *range_map_find(const struct range_map *map, uint64_t address)
{
	return find_overlap(map, &(struct mapping){ .start = address, .end = address + 1 });
}

static void copy_node(const void *node, VISIT visit, void *to)
{
	if (visit == postorder || visit == leaf)
		range_map_insert(to, *(struct mapping *const *)node);
}

void range_map_copy(struct range_map *to, const struct range_map *from)
{
	twalk_r(from->root, copy_node, to);
}

void range_map_clear(struct range_map *map)
{
	tdestroy(map->root, free);
	map->root = NULL;
}
