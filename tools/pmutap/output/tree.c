// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "output/table.h"
#include "output/tree.h"
#include "util/alloc.h"

struct tree_node *tree_enter(struct tree *tree, struct tree_node *parent, const char *name,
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

struct builder {
	struct tree *tree;
	const struct tree_options *options;
	struct dict verdicts;		/* whether each function is hidden */
};

static const char *alias_of(const struct builder *b, enum column of, const char *name)
{
	return table_alias(b->options->baseline ? b->options->baseline->aliases : NULL, of, name);
}

static bool is_hidden(struct builder *b, const struct frame *frame)
{
	const char *key[2] = { frame->function, frame->dso->name };
	const regex_t *pattern = b->options->hidden;
	bool added, *hidden;

	if (!pattern)
		return false;
	hidden = dict_get(&b->verdicts, key, sizeof(key), &added);
	if (added)
		*hidden = !regexec(pattern, key[0], 0, NULL, 0) || !regexec(pattern, key[1], 0, NULL, 0);
	return *hidden;
}

static struct tree_node *enter_thread(struct builder *b, struct tree_node *parent, const struct entry_key *key)
{
	return tree_enter(b->tree, parent, alias_of(b, COLUMN_COMM, thread_name(key->thread, b->options->threads)),
			  NULL);
}

static struct tree_node *enter_state(struct builder *b, struct tree_node *node, const struct entry_key *key)
{
	if (key->state) {
		node = tree_enter(b->tree, node, state_label(key->state), NULL);
		node->state = key->state;
	}
	return node;
}

/* The node at which the stack ends, or NULL if it does not pass through the focus. */
static struct tree_node *enter_stack(struct builder *b, const struct stack_walk *walk)
{
	const struct tree_options *options = b->options;
	const struct frame **frames = walk->stack.frames;
	struct tree_node *node = b->tree->root;
	ssize_t count = walk->stack.count, at = count, step = options->callers ? 1 : -1;

	if (options->focus) {
		/* Of a recursion's calls the outermost has the callers, and all the callees. */
		while (--at >= 0 && alias_of(b, COLUMN_SYMBOL, frames[at]->function) != node->name)
			;
		if (at < 0)
			return NULL;
		node->frame = frames[at];
	} else if (options->callers) {
		node = enter_state(b, node, walk->key);
		at = -1;
	} else {
		node = enter_state(b, enter_thread(b, node, walk->key), walk->key);
	}
	for (at += step; at >= 0 && at < count; at += step)
		if (!is_hidden(b, frames[at]))
			node = tree_enter(b->tree, node, alias_of(b, COLUMN_SYMBOL, frames[at]->function), frames[at]);
	return options->callers && !options->focus ? enter_thread(b, node, walk->key) : node;
}

static void add_stacks(struct builder *b, struct profile *profile, const struct event *event, bool before)
{
	struct stack_walk walk = { .profile = profile, .event = event };

	while (stack_walk_next(&walk)) {
		uint64_t weight = b->options->count_samples ? walk.entry->records : walk.entry->weight;
		struct tree_node *node = enter_stack(b, &walk);

		if (!node)
			continue;
		if (before && b->options->baseline->scaled)
			weight = SCALE(weight, b->tree->event->weight, event->weight ?: 1);
		node->self += weight;
		node->self_before += before ? weight : 0;
	}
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
void tree_finish(struct tree *tree, bool by_weight)
{
	size_t count = tree->nodes.count;
	struct tree_node **nodes = xcalloc(count, sizeof(*nodes)), *node;

	for (size_t i = count; i--;) {
		node = tree->nodes.values[i];
		node->total += node->self;
		node->total_before += node->self_before;
		if (node->parent) {
			node->parent->total += node->total;
			node->parent->total_before += node->total_before;
		}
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

void tree_init(struct tree *tree, const struct event *event, const char *name)
{
	*tree = (struct tree){
		.event = event, .nanoseconds = event_is_clock(event), .nodes = DICT_OF(struct tree_node),
	};
	tree->root = tree_enter(tree, NULL, intern(name), NULL);
}

void tree_build(struct tree *tree, struct profile *profile, const struct event *event,
		const struct tree_options *options)
{
	struct builder b = { tree, options, DICT_OF(bool) };

	tree_init(tree, event, options->focus ? alias_of(&b, COLUMN_SYMBOL, options->focus) : "all");
	tree->nanoseconds &= !options->count_samples;
	add_stacks(&b, profile, event, false);
	if (options->baseline)
		add_stacks(&b, options->baseline->profile, options->baseline->event, true);
	tree_finish(tree, options->by_weight);
	dict_clear(&b.verdicts);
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
