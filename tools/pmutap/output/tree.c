// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "output/tree.h"
#include "util/alloc.h"

static struct tree_node *enter(struct tree *tree, struct tree_node *parent, const char *name,
			       const struct frame *frame)
{
	const void *key[] = { parent, name };
	bool added;
	struct tree_node *node = dict_get(&tree->nodes, key, sizeof(key), &added);

	if (added) {
		node->name = name;
		node->frame = frame;
		node->parent = parent;
		node->depth = parent ? parent->depth + 1 : 0;
		node->state = parent ? parent->state : 0;
	}
	return node;
}

const char *thread_name(const struct thread_label *thread, bool apart)
{
	return apart ? intern_printf("%s-%d", thread->comm, thread->tid) : thread->comm;
}

static struct tree_node *enter_thread(struct tree *tree, const struct entry_key *key, bool apart)
{
	struct tree_node *node = enter(tree, tree->root, thread_name(key->thread, apart), NULL);

	if (key->state) {
		node = enter(tree, node, state_label(key->state), NULL);
		node->state = key->state;
	}
	return node;
}

/* The node at which the stack ends, or NULL if it does not pass through the focus. */
static struct tree_node *enter_stack(struct tree *tree, const struct stack_walk *walk,
				     const struct tree_options *options)
{
	const struct frame **frames = walk->stack.frames;
	struct tree_node *node = tree->root;
	ssize_t count = walk->stack.count, at = count, step = options->callers ? 1 : -1;

	if (options->focus) {
		/* Of a recursion's calls the outermost has the callers, and all the callees. */
		while (--at >= 0 && frames[at]->function != node->name)
			;
		if (at < 0)
			return NULL;
		node->frame = frames[at];
	} else {
		node = enter_thread(tree, walk->key, options->threads);
	}
	for (at += step; at >= 0 && at < count; at += step)
		node = enter(tree, node, frames[at]->function, frames[at]);
	return node;
}

static int compare_siblings(const void *left, const void *right, void *by_weight)
{
	const struct tree_node *a = *(struct tree_node *const *)left;
	const struct tree_node *b = *(struct tree_node *const *)right;

	if (a->parent != b->parent)
		return (uintptr_t)a->parent < (uintptr_t)b->parent ? -1 : 1;
	if (*(const bool *)by_weight && a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return strcmp(a->name, b->name);
}

/* Relies on each node being numbered after its parent. */
static void link_nodes(struct tree *tree, bool by_weight)
{
	size_t count = tree->nodes.count;
	struct tree_node **nodes = xcalloc(count, sizeof(*nodes)), *node;

	for (size_t i = count; i--;) {
		node = tree->nodes.values[i];
		node->total += node->self;
		if (node->parent)
			node->parent->total += node->total;
		nodes[i] = node;
	}
	qsort_r(nodes + 1, count - 1, sizeof(*nodes), compare_siblings, &by_weight);
	for (size_t i = count - 1; i; i--) {
		nodes[i]->sibling = nodes[i]->parent->child;
		nodes[i]->parent->child = nodes[i];
	}
	free(nodes);

	dict_for_each(&tree->nodes, node) {
		uint64_t start = node->start;

		for (struct tree_node *child = node->child; child; child = child->sibling) {
			child->start = start;
			start += child->total;
		}
	}
}

void tree_build(struct tree *tree, struct profile *profile, const struct event *event,
		const struct tree_options *options)
{
	struct stack_walk walk = { .profile = profile, .event = event };

	*tree = (struct tree){
		.event = event,
		.nanoseconds = event_is_clock(event) && !options->count_samples,
		.nodes = DICT_OF(struct tree_node),
	};
	tree->root = enter(tree, NULL, intern(options->focus ?: "all"), NULL);
	while (stack_walk_next(&walk)) {
		struct tree_node *node = enter_stack(tree, &walk, options);

		if (node)
			node->self += options->count_samples ? walk.entry->records :
							       walk.entry->weight;
	}
	link_nodes(tree, options->by_weight);
}

void tree_free(struct tree *tree)
{
	dict_clear(&tree->nodes);
}

const struct tree_node *tree_next(const struct tree_node *node, bool descend)
{
	if (descend && node->child)
		return node->child;
	while (node && !node->sibling)
		node = node->parent;
	return node ? node->sibling : NULL;
}
