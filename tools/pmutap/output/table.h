/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile summed into rows: by function, by file, by thread, or by several of these. */
#ifndef PMUTAP_OUTPUT_TABLE_H
#define PMUTAP_OUTPUT_TABLE_H

#include "profile/profile.h"

enum column {
	COLUMN_COMM,
	COLUMN_PROCESS,
	COLUMN_THREAD,
	COLUMN_CPU,
	COLUMN_CGROUP,
	COLUMN_TIME,
	COLUMN_STATE,
	COLUMN_DSO,
	COLUMN_SYMBOL,
	COLUMN_ADDRESS,
	COLUMN_SRCFILE,
	COLUMN_SRCLINE,
	NR_COLUMNS,
};

struct table_layout {
	enum column columns[NR_COLUMNS];
	size_t count;
	bool by_total;		/* sort the rows by Total, not by Self */
	const struct dict *aliases;	/* or NULL */
};

/* Names to be replaced by others; see table_add_alias(). */
#define NO_ALIASES	DICT_OF(const char *)

struct row {
	const char * const *names;	/* one for each column, not yet safe to print */
	uint64_t self;			/* the weight of the samples taken in its own code */
	uint64_t samples;		/* the number of those */
	/* The weight of those that have it anywhere in their stack. */
	uint64_t total;
	uint64_t state_total[NR_STATES];

	/* private: */
	const struct entry *last_entry;
};

struct table {
	struct table_layout layout;
	struct row **rows;		/* heaviest first; with COLUMN_TIME, within each time */
	size_t count;
	uint64_t weight;

	/* private: */
	struct dict by_names;
};

/* Set the columns from the argument of --sort. */
__must_check int table_layout_parse(struct table_layout *layout, const char *keys);
bool table_layout_has(const struct table_layout *layout, enum column column);
/* Set what a profile must keep for such a table. */
void table_layout_needs(const struct table_layout *layout, struct profile_options *options);
const char *column_title(enum column column);

/* In @column, show @alias for @name.  Both are interned. */
void table_add_alias(struct dict *aliases, enum column column, const char *name, const char *alias);
/* What is shown for @name.  @aliases may be NULL. */
const char *table_alias(const struct dict *aliases, enum column column, const char *name);

/* The table stays valid after the profile is freed. */
struct table *table_build(struct profile *profile, const struct event *event,
			  const struct table_layout *layout);
/* The row of @frame in a stack of the entry @key, which the table was built from. */
const struct row *table_row_of(const struct table *table, const struct entry_key *key, const struct frame *frame);
/* The row that has the same names as @like, which is from another table; or NULL. */
const struct row *table_find(const struct table *table, const struct row *like);
void table_free(struct table *table);

/* Orders rows of equal weight. */
int compare_row_names(const struct row *a, const struct row *b, const struct table_layout *layout);

#endif
