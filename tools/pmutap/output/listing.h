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
	enum time_base times;	/* see format_time() */
};

/* A longer name pushes the rest of its own line aside, rather than that of all. */
#define MAX_NAME_WIDTH	48

int characters_in(const char *text);
/* @name as @listing shows it, safe to print; interned. */
const char *shown_name(const struct listing *listing, const char *name);
/* Quoted as in CSV, if it needs to be. */
void put_separated(FILE *out, const char *text, char separator);
/* Says how many rows --limit has left out, if any. */
void mention_rest(const struct listing *listing, size_t shown, size_t count);

/* The unit that the weights of two profiles have in common, if any. */
enum weight_unit {
	UNIT_NONE,
	UNIT_EVENTS,
	UNIT_NANOSECONDS,
};

/* Print the "#" lines that give the totals of @event. */
void list_summary(const struct listing *listing, const char *label, const struct event *event);
/* @after_row may be NULL. */
void list_table(const struct listing *listing, const struct table *table, const struct event *event,
		void (*after_row)(const struct row *row, void *context), void *context);
/*
 * Print how each row's weight and share have changed, largest change first.  With UNIT_NONE
 * the weights cannot be compared, so only the shares are.
 */
void list_difference(const struct listing *listing, const struct table *before,
		     const struct table *after, enum weight_unit unit);
void list_tree(const struct listing *listing, const struct tree *tree, bool callers);

#endif
