// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every fork copies an address space, and most children change little of it.  So this is a
 * treap whose nodes are shared and counted: a copy takes a reference to the root, and a change
 * copies only the nodes on its path.  A function that takes a node takes over a reference to it.
 */
#include <stdbool.h>
#include <stdlib.h>

#include "symbols/range_map.h"
#include "util/alloc.h"

struct range_node {
	struct mapping mapping;
	struct range_node *left, *right;
	uint32_t priority;	/* not below its children's */
	uint32_t references;
};

/* The observed program chooses the addresses, and must not be able to unbalance the tree. */
static uint32_t random_priority(void)
{
	static unsigned short state[3];
	static bool seeded;

	if (!seeded)
		arc4random_buf(state, sizeof(state));
	seeded = true;
	return nrand48(state);
}

static struct range_node *hold(struct range_node *node)
{
	if (node)
		node->references++;
	return node;
}

static void release(struct range_node *node)
{
	if (!node || --node->references)
		return;
	release(node->left);
	release(node->right);
	free(node);
}

/* @node, or a copy if others see it too. */
static struct range_node *writable(struct range_node *node)
{
	struct range_node *copy;

	if (node->references == 1)
		return node;
	node->references--;
	copy = xmalloc(sizeof(*copy));
	*copy = (struct range_node){
		node->mapping, hold(node->left), hold(node->right), node->priority, 1,
	};
	return copy;
}

/* Into the ranges that start below @at, and the others. */
static void split(struct range_node *node, uint64_t at, struct range_node **below,
		  struct range_node **rest)
{
	if (!node) {
		*below = NULL;
		*rest = NULL;
		return;
	}
	node = writable(node);
	if (node->mapping.start < at) {
		*below = node;
		split(node->right, at, &node->right, rest);
	} else {
		*rest = node;
		split(node->left, at, below, &node->left);
	}
}

static struct range_node *join(struct range_node *low, struct range_node *high)
{
	if (!low || !high)
		return low ?: high;
	if (low->priority > high->priority) {
		low = writable(low);
		low->right = join(low->right, high);
		return low;
	}
	high = writable(high);
	high->left = join(low, high->left);
	return high;
}

/* The part of @of from @start to @end, or NULL if that is empty. */
static struct range_node *new_part(const struct mapping *of, uint64_t start, uint64_t end)
{
	struct range_node *node = start < end ? xmalloc(sizeof(*node)) : NULL;

	if (node)
		*node = (struct range_node){
			.mapping = { start, end, of->bias, of->object },
			.priority = random_priority(), .references = 1,
		};
	return node;
}

static struct mapping range_at(const struct range_map *map, uint64_t address)
{
	const struct mapping *found = range_map_find(map, address);

	return found ? *found : (struct mapping){ address, address };
}

void range_map_insert(struct range_map *map, const struct mapping *mapping)
{
	struct range_node *below, *replaced, *above;
	struct mapping first, last;

	if (mapping->start >= mapping->end)
		return;
	first = range_at(map, mapping->start);
	last = range_at(map, mapping->end - 1);
	split(map->root, first.start, &below, &above);
	split(above, mapping->end, &replaced, &above);
	release(replaced);
	below = join(below, new_part(&first, first.start, mapping->start));
	below = join(below, new_part(mapping, mapping->start, mapping->end));
	map->root = join(below, join(new_part(&last, mapping->end, last.end), above));
}

const struct mapping *range_map_find(const struct range_map *map, uint64_t address)
{
	const struct range_node *node = map->root;

	while (node && (address < node->mapping.start || address >= node->mapping.end))
		node = address < node->mapping.start ? node->left : node->right;
	return node ? &node->mapping : NULL;
}

void range_map_copy(struct range_map *to, const struct range_map *from)
{
	struct range_node *old = to->root;

	to->root = hold(from->root);
	release(old);
}

void range_map_clear(struct range_map *map)
{
	release(map->root);
	map->root = NULL;
}
