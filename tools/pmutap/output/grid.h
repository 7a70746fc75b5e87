/* SPDX-License-Identifier: GPL-2.0-only */
/* Rows of text, in aligned columns or as CSV. */
#ifndef PMUTAP_OUTPUT_GRID_H
#define PMUTAP_OUTPUT_GRID_H

#include "output/listing.h"

#define MAX_GRID_COLUMNS	12

/* Set the first two, and leave the rest zero. */
struct grid {
	const struct listing *listing;
	/* They end with NULL.  One that begins with ">" is of a column that is aligned to the right. */
	const char * const *titles;

	/* private: */
	const char **cells;
	size_t count, capacity;
};

/* Fill the next cell; the text is copied, and made safe to print. */
void grid_add(struct grid *grid, const char *text);
/* With a length of time: in nanoseconds for a script, and in a fitting unit for a person. */
void grid_add_time(struct grid *grid, uint64_t nanoseconds);
/* Print the titles and the rows, and free them.  @after_row may be NULL. */
void grid_print(struct grid *grid, void (*after_row)(size_t row, void *context), void *context);

#endif
