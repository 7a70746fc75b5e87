// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/chains.h"
#include "output/units.h"
#include "profile/place.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/parse.h"

#define DEFAULT_LEAST_PERCENT	0.5
#define INDENT			12

static const char * const types[] = { "none", "graph", "fractal", "flat", "folded", NULL };
static const char * const orders[] = { "function", "caller", "callee", NULL };
static const char * const values[] = { "percent", "period", "count", NULL };

struct chains {
	const struct listing *listing;
	const struct table *table;
	struct chain_style style;
	uint64_t whole;		/* what a percentage is of */
	struct dict trees;	/* struct row_tree, by row */
};

struct row_tree {
	struct tree tree;
	const struct entry *last_entry;
};

/* Its index in @words, or -1. */
static int find_word(const char * const *words, const char *text, size_t length)
{
	for (int i = 0; words[i]; i++)
		if (strlen(words[i]) == length && !strncmp(words[i], text, length))
			return i;
	return -1;
}

bool chain_style_is_meant(const char *text)
{
	size_t length = strcspn(text, ",");

	return find_word(types, text, length) >= 0 || find_word(orders, text, length) >= 0 ||
	       find_word(values, text, length) >= 0 || (length && strspn(text, "0123456789.") == length);
}

static int parse_word(struct chain_style *style, const char *word, size_t *numbers)
{
	int type = find_word(types, word, strlen(word)), order = find_word(orders, word, strlen(word));
	int value = find_word(values, word, strlen(word)), status = 0;
	uint64_t number = 0;

	if (type >= 0) {
		style->type = type;
	} else if (order >= 0) {
		style->order = order ?: style->order;
	} else if (value >= 0) {
		style->value = value;
	} else if (!isdigit((unsigned char)*word) && *word != '.') {
		status = fail_usage("-g has no '%s'; it wants TYPE[,PERCENT[,LIMIT]][,ORDER][,VALUE], as in graph,0.5,caller",
				    word);
	} else if ((*numbers)++) {
		status = parse_number("the limit of -g", word, 0, INT32_MAX, &number);
		style->most = number;
	} else {
		status = parse_percent("-g", word, &number);
		style->least_percent = number / 1e4;
	}
	return status;
}

int chain_style_parse(struct chain_style *style, const char *text)
{
	char *copy = xstrdup(text), *rest = copy, *word;
	size_t numbers = 0;
	int status = 0;

	*style = (struct chain_style){ CHAINS_GRAPH, .least_percent = DEFAULT_LEAST_PERCENT };
	while (!status && (word = strsep(&rest, ",")))
		status = parse_word(style, word, &numbers);
	free(copy);
	return status;
}

/* Add the frames from @first to @last, in that order, to the row of the frame @own. */
static void add_chain(struct chains *chains, const struct stack_walk *walk, size_t own, size_t first, size_t last)
{
	const struct frame **frames = walk->stack.frames;
	const struct row *row = table_row_of(chains->table, walk->key, frames[own]);
	struct row_tree *found;
	struct tree_node *node;

	if (percent_of(row->total, chains->table->weight) < chains->listing->least_percent)
		return;
	found = dict_get(&chains->trees, &row, sizeof(row), NULL);
	if (found->last_entry == walk->entry)
		return;
	found->last_entry = walk->entry;
	if (!found->tree.root)
		tree_init(&found->tree, walk->event, "");
	node = tree_enter(&found->tree, found->tree.root, frames[first]->function, frames[first]);
	while (first != last) {
		first += first < last ? 1 : -1;
		node = tree_enter(&found->tree, node, frames[first]->function, frames[first]);
	}
	node->self += chains->style.value == VALUE_COUNT ? walk->entry->samples : walk->entry->weight;
}

static void add_stack(struct chains *chains, const struct stack_walk *walk)
{
	size_t outermost = walk->stack.count - 1, self = self_frame(&walk->stack, walk->key->waiting);
	bool inward = chains->style.order == ORDER_CALLER;

	if (!chains->table->layout.by_total)
		add_chain(chains, walk, self, inward ? outermost : 0, inward ? 0 : outermost);
	/* Of a row that a stack has twice, the frame that gives the longer chain counts. */
	for (size_t i = 0; chains->table->layout.by_total && i <= outermost; i++)
		add_chain(chains, walk, inward ? outermost - i : i, inward ? outermost - i : i, inward ? 0 : outermost);
}

static const char *value_of(const struct chains *chains, uint64_t weight, uint64_t whole)
{
	return chains->style.value == VALUE_PERCENT ? intern_printf("%.2f%%", percent_of(weight, whole)) :
						      intern_printf("%" PRIu64, weight);
}

/* A chain that neither branches nor thins out goes straight down, so a deep one stays on the screen. */
static void put_graph(const struct chains *chains, const struct tree *tree)
{
	size_t lines = 0, capacity = 0, *levels = xgrow(NULL, &capacity, 1, sizeof(*levels));
	const struct tree_node *node = tree->root->child;

	levels[0] = 0;
	while (node && (!chains->style.most || lines < chains->style.most)) {
		const struct tree_node *parent = node->parent;
		uint64_t whole = chains->style.type == CHAINS_FRACTAL ? parent->total : chains->whole;
		bool branches = !parent->depth || node->total != parent->total;
		bool shown = percent_of(node->total, whole) >= chains->style.least_percent;

		levels = xgrow(levels, &capacity, node->depth + 1, sizeof(*levels));
		levels[node->depth] = levels[parent->depth] + branches;
		if (shown)
			fprintf(chains->listing->out, "%*s  %s\n", INDENT + 4 * (int)levels[node->depth],
				branches ? value_of(chains, node->total, whole) : "", shown_name(chains->listing, node->name));
		lines += shown;
		node = tree_next(node, shown);
	}
	free(levels);
}

static void put_path(const struct chains *chains, const struct tree_node *last)
{
	const char **names = xcalloc(last->depth, sizeof(*names));
	bool folded = chains->style.type == CHAINS_FOLDED;
	FILE *out = chains->listing->out;

	for (const struct tree_node *node = last; node->depth; node = node->parent)
		names[node->depth - 1] = node->name;
	fprintf(out, "%*s", folded ? 0 : INDENT, value_of(chains, last->self, chains->whole));
	for (size_t i = 0; i < last->depth && folded; i++) {
		fputc(i ? ';' : ' ', out);
		for (const char *c = printable(names[i]); *c; c++)
			fputc(*c == ';' ? ':' : *c, out);
	}
	for (size_t i = 0; i < last->depth && !folded; i++)
		fprintf(out, "\n%*s  %s", INDENT, "", shown_name(chains->listing, names[i]));
	fputc('\n', out);
	free(names);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct tree_node *a = *(void * const *)left, *b = *(void * const *)right;

	return ORDER(b->self, a->self) ?: ORDER(a->start, b->start) ?: ORDER(a->depth, b->depth);
}

static void put_paths(const struct chains *chains, const struct tree *tree)
{
	const struct tree_node **ends = NULL;
	size_t count = 0, capacity = 0;

	for (const struct tree_node *node = tree->root; node; node = tree_next(node, true))
		if (node->self && percent_of(node->self, chains->whole) >= chains->style.least_percent)
			*ARRAY_PUSH(ends, count, capacity) = node;
	if (count)
		qsort(ends, count, sizeof(*ends), heaviest_first);
	for (size_t i = 0; i < min(count, chains->style.most ?: count); i++)
		put_path(chains, ends[i]);
	free(ends);
}

static void put_chains(const struct row *row, void *context)
{
	struct chains *chains = context;
	struct row_tree *found = dict_find(&chains->trees, &row, sizeof(row));

	if (!found)
		return;
	tree_finish(&found->tree, true);
	if (chains->style.type == CHAINS_FLAT || chains->style.type == CHAINS_FOLDED)
		put_paths(chains, &found->tree);
	else
		put_graph(chains, &found->tree);
}

void list_table_with_chains(const struct listing *listing, const struct table *table, struct profile *profile,
			    const struct event *event, const struct chain_style *style)
{
	struct chains chains = {
		listing, table, *style, style->value == VALUE_COUNT ? event->samples : event->weight,
		DICT_OF(struct row_tree),
	};
	struct stack_walk walk = { profile, event };
	struct row_tree *found;

	if (!style->order)
		chains.style.order = table->layout.by_total ? ORDER_CALLER : ORDER_CALLEE;
	while (stack_walk_next(&walk))
		add_stack(&chains, &walk);
	list_table(listing, table, event, put_chains, &chains);
	dict_for_each(&chains.trees, found)
		tree_free(&found->tree);
	dict_clear(&chains.trees);
}
