/* SPDX-License-Identifier: GPL-2.0-only */
/* Ranges of addresses that are gathered first, sorted once, and then searched. */
#ifndef PMUTAP_SYMBOLS_RANGE_TABLE_H
#define PMUTAP_SYMBOLS_RANGE_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct range {
	uint64_t start, end;
	union {
		const char *name;
		void *data;
	};
	uint32_t rank;		/* of those with one start, the highest stays */
	uint32_t tag;		/* for the owner */
};

struct range_table {
	struct range *ranges;
	size_t count, capacity;
};

struct range *range_table_add(struct range_table *table, uint64_t start, uint64_t end);
void range_table_sort(struct range_table *table);
/* The innermost range that holds @address, or NULL. */
const struct range *range_table_find(const struct range_table *table, uint64_t address);
void range_table_free(struct range_table *table);

#endif
