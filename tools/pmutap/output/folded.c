// SPDX-License-Identifier: GPL-2.0-only
/* One line for each stack, "command;outermost;...;innermost WEIGHT"; with a baseline, its weight first. */
#include <inttypes.h>
#include <stdlib.h>

#include "output/export.h"
#include "output/units.h"
#include "util/alloc.h"

/* The format has no way to quote its separator. */
static void put_name(FILE *out, const char *name)
{
	for (; *name; name++)
		fputc_unlocked(*name == ';' ? ':' : *name, out);
}

int export_folded(const struct export *export)
{
	const char **path = NULL;
	size_t capacity = 0;
	struct tree tree;

	tree_build(&tree, export->profile, export->event, &export->tree);
	for (const struct tree_node *node = tree.root; node; node = tree_next(node, true)) {
		path = xgrow(path, &capacity, node->depth + 1, sizeof(*path));
		path[node->depth] = *node->name ? printable(node->name) : "[unnamed]";
		if (!node->self)
			continue;
		for (size_t i = !export->tree.focus; i <= node->depth; i++) {
			put_name(export->out, path[i]);
			fputc(i < node->depth ? ';' : ' ', export->out);
		}
		if (export->tree.baseline)
			fprintf(export->out, "%" PRIu64 " ", node->self_before);
		fprintf(export->out, "%" PRIu64 "\n", node->self - node->self_before);
	}
	free(path);
	tree_free(&tree);
	return 0;
}
