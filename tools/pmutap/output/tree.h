/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile's stacks merged, by name, where they begin alike. */
#ifndef PMUTAP_OUTPUT_TREE_H
#define PMUTAP_OUTPUT_TREE_H

#include "profile/profile.h"

struct tree_node {
	const char *name;		/* interned, not yet safe to print */
	const struct frame *frame;	/* NULL for the root, a thread or a state */
	struct tree_node *parent, *child, *sibling;
	uint64_t self, total;		/* weight that ends here, and that passes through */
	uint64_t start;			/* weight of all that is drawn to its left */
	uint32_t depth;
	uint32_t state;			/* enum pmutap_thread_state, or zero */
};

struct tree_options {
	/*
	 * Without @focus, the root's children are the commands or threads, then
	 * come the states if there are any, and then the outermost functions.
	 * With it, the root is that function.
	 */
	const char *focus;
	bool callers;			/* grow from @focus towards its callers */
	bool threads;			/* keep the threads of one command apart */
	bool by_weight;			/* order siblings so, not by name */
	bool count_samples;		/* each sample weighs one */
};

struct tree {
	struct tree_node *root;
	const struct event *event;
	bool nanoseconds;		/* the unit of weight */

	/* private: */
	struct dict nodes;
};

/* The tree must not outlive the profile. */
void tree_build(struct tree *tree, struct profile *profile, const struct event *event,
		const struct tree_options *options);
void tree_free(struct tree *tree);
/* The node after @node, depth first, or NULL.  Its children are passed over unless @descend. */
const struct tree_node *tree_next(const struct tree_node *node, bool descend);

#endif
