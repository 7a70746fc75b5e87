/* SPDX-License-Identifier: GPL-2.0-only */
/* A table with the call chains of each row beneath it, as `perf report -g` has it. */
#ifndef PMUTAP_OUTPUT_CHAINS_H
#define PMUTAP_OUTPUT_CHAINS_H

#include "output/listing.h"

struct chain_style {
	enum { CHAINS_NONE, CHAINS_GRAPH, CHAINS_FRACTAL, CHAINS_FLAT, CHAINS_FOLDED } type;
	enum { ORDER_DEFAULT, ORDER_CALLER, ORDER_CALLEE } order;	/* which comes first */
	enum { VALUE_PERCENT, VALUE_PERIOD, VALUE_COUNT } value;
	double least_percent;
	size_t most;		/* chains of a row, or lines of its graph; zero for no limit */
};

/* Whether @text starts as such a style does. */
bool chain_style_is_meant(const char *text);
/* From "graph,0.5,caller" and the like. */
__must_check int chain_style_parse(struct chain_style *style, const char *text);

/*
 * A row's chains are the stacks that end in it.  In a table by Total they are all that pass through it,
 * from there inward in ORDER_CALLER, and outward in ORDER_CALLEE.
 */
void list_table_with_chains(const struct listing *listing, const struct table *table, struct profile *profile,
			    const struct event *event, const struct chain_style *style);

#endif
