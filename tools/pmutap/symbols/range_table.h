/* SPDX-License-Identifier: GPL-2.0-only */
/* A table of address ranges, such as functions.  Add them all, sort once, and then search. */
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
	uint32_t rank;		/* of ranges with the same start, sorting keeps the highest */
	uint32_t tag;		/* free for the table's user */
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
