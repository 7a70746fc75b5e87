// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "output/grid.h"
#include "output/units.h"
#include "util/alloc.h"

void grid_add(struct grid *grid, const char *text)
{
	*ARRAY_PUSH(grid->cells, grid->count, grid->capacity) = shown_name(grid->listing, text);
}

void grid_add_time(struct grid *grid, uint64_t nanoseconds)
{
	grid_add(grid, grid->listing->separator ? intern_printf("%" PRIu64, nanoseconds) :
		       nanoseconds ? format_weight(nanoseconds, true).text : "-");
}

static void put_line(const struct grid *grid, const char * const *cells, const int *widths)
{
	const struct listing *listing = grid->listing;

	for (size_t i = 0; grid->titles[i]; i++) {
		bool right = *grid->titles[i] == '>';
		const char *text = cells[i] + (right && cells == grid->titles);
		int padding = max(widths[i] - characters_in(text), 0);

		if (!listing->separator) {
			fprintf(listing->out, "%*s%s%*s", (i ? 2 : 1) + (right ? padding : 0), "", text,
				right || !grid->titles[i + 1] ? 0 : padding, "");
			continue;
		}
		if (i)
			fputc(listing->separator, listing->out);
		put_separated(listing->out, text, listing->separator);
	}
	fputc('\n', listing->out);
}

void grid_print(struct grid *grid, void (*after_row)(size_t row, void *context), void *context)
{
	int widths[MAX_GRID_COLUMNS];
	size_t columns;

	for (columns = 0; grid->titles[columns]; columns++)
		widths[columns] = characters_in(grid->titles[columns]) - (*grid->titles[columns] == '>');
	for (size_t i = 0; i < grid->count; i++)
		widths[i % columns] = max(widths[i % columns],
					  min(characters_in(grid->cells[i]),
					      i % columns ? MAX_NAME_WIDTH : INT_MAX));

	fputc('#', grid->listing->out);
	put_line(grid, grid->titles, widths);
	for (size_t i = 0; i < grid->count; i += columns) {
		if (!grid->listing->separator)
			fputc(' ', grid->listing->out);
		put_line(grid, grid->cells + i, widths);
		if (after_row)
			after_row(i / columns, context);
	}
	free(grid->cells);
}
