/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile as a call tree, for flame graphs and `report -g`. Stacks share a node as far as
 * they have the same functions, by name.
 */
#ifndef PMUTAP_OUTPUT_TREE_H
#define PMUTAP_OUTPUT_TREE_H

#include <regex.h>

#include "profile/profile.h"

struct tree_node {
	const char *name;		/* interned, not yet safe to print */
	const struct frame *frame;	/* NULL for the root, a thread or a state */
	struct tree_node *parent, *child, *sibling;
	/* Weight of the stacks that end here, and of all through here. */
	uint64_t self, total;
	uint64_t self_before, total_before;	/* the parts of those that are the baseline's */
	uint64_t start;			/* weight of all that a flame graph draws to its left */
	uint32_t depth;
	uint32_t state;			/* enum pmutap_thread_state, or zero */
};

/* An earlier profile that a tree compares its own with. */
struct baseline {
	struct profile *profile;
	const struct event *event;
	const struct dict *aliases;	/* see table_add_alias() */
	bool scaled;			/* its weights are scaled to the same total */
};

struct tree_options {
	/*
	 * Without @focus, the root's children are the commands or threads, then
	 * come the states if there are any, and then the outermost functions.
	 * With it, the root is that function.
	 */
	const char *focus;
	bool callers;			/* grow towards the callers: from @focus, or from the innermost frames */
	const regex_t *hidden;		/* leave out the frames whose function or file matches; or NULL */
	const struct baseline *baseline;	/* add its stacks too; or NULL */
	bool threads;			/* keep the threads of one command apart */
	bool by_weight;			/* order siblings by weight, not by name */
	bool count_samples;		/* each sample weighs one */
};

struct tree {
	struct tree_node *root;
	const struct event *event;
	bool nanoseconds;		/* the unit of weight */

	/* private: */
	struct dict nodes;
};

/* With its tid if threads are kept @apart; interned. */
const char *thread_name(const struct thread_label *thread, bool apart);

/* The tree must not outlive the profile. */
void tree_build(struct tree *tree, struct profile *profile, const struct event *event,
		const struct tree_options *options);
/* Or by hand: start one, enter each stack's nodes and add to the last one's @self, and finish it. */
void tree_init(struct tree *tree, const struct event *event, const char *name);
struct tree_node *tree_enter(struct tree *tree, struct tree_node *parent, const char *name,
			     const struct frame *frame);
void tree_finish(struct tree *tree, bool by_weight);
void tree_free(struct tree *tree);
/* The node after @node, depth first, or NULL.  Its children are passed over unless @descend. */
const struct tree_node *tree_next(const struct tree_node *node, bool descend);

#endif
