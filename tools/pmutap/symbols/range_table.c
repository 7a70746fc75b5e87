// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "symbols/range_table.h"
#include "util/alloc.h"

/* Ranges rarely nest, as labels in a function do; a miss looks this far back. */
#define MAX_NESTED	16

struct range *range_table_add(struct range_table *table, uint64_t start, uint64_t end)
{
	struct range *range = ARRAY_PUSH(table->ranges, table->count, table->capacity);

	*range = (struct range){ .start = start, .end = end };
	return range;
}

static int by_start(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->rank < b->rank) - (a->rank > b->rank);
}

void range_table_sort(struct range_table *table)
{
	size_t kept = 1;

	if (!table->count)
		return;
	qsort(table->ranges, table->count, sizeof(*table->ranges), by_start);
	for (size_t i = 1; i < table->count; i++)
		if (table->ranges[i].start != table->ranges[kept - 1].start)
			table->ranges[kept++] = table->ranges[i];
	table->count = kept;
}

const struct range *range_table_find(const struct range_table *table, uint64_t address)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= MAX_NESTED && back <= low; back++)
		if (address < table->ranges[low - back].end)
			return &table->ranges[low - back];
	return NULL;
}

void range_table_free(struct range_table *table)
{
	free(table->ranges);
	*table = (struct range_table){};
}
