/* SPDX-License-Identifier: GPL-2.0-only */
/* Tables and trees as text, for a terminal or a script. */
#ifndef PMUTAP_OUTPUT_LISTING_H
#define PMUTAP_OUTPUT_LISTING_H

#include "output/table.h"
#include "output/tree.h"

struct listing {
	FILE *out;
	char separator;		/* between fields, without padding; zero to align them */
	bool hide_total;
	bool full_names;	/* implied by @separator */
	bool show_samples, show_weight;
	double least_percent;	/* of a row or a branch that is shown */
	size_t most_rows;	/* zero for no limit */
	size_t most_depth;	/* of a tree; likewise */
};

/* What the weights of two profiles have in common. */
enum weight_unit {
	UNIT_NONE,
	UNIT_EVENTS,
	UNIT_NANOSECONDS,
};

/* Comment lines on what the samples of @event add up to. */
void list_summary(const struct listing *listing, const char *label, const struct event *event);
void list_table(const struct listing *listing, const struct table *table,
		const struct event *event);
/* The change in each row's weight and share, largest first; with UNIT_NONE, in its share only. */
void list_difference(const struct listing *listing, const struct table *before,
		     const struct table *after, enum weight_unit unit);
void list_tree(const struct listing *listing, const struct tree *tree, bool callers);

#endif
