// SPDX-License-Identifier: GPL-2.0-only
/* speedscope's JSON, with a "sampled" profile for each command or thread, heaviest first. */
#include <inttypes.h>
#include <stdlib.h>

#include "output/export.h"
#include "util/alloc.h"
#include "util/text.h"

#define for_each_below(node, top) \
	for (node = (top)->child; node && node->depth > 1; node = tree_next(node, true))

static void put_stacks(FILE *out, const struct tree_node *thread, struct dict *names)
{
	const struct tree_node *node;
	const char *separator = "";
	uint32_t *path = NULL;
	size_t capacity = 0;

	for_each_below(node, thread) {
		size_t length = node->depth - 1;

		path = xgrow(path, &capacity, length, sizeof(*path));
		path[length - 1] = dict_index(dict_get(names, &node->name, sizeof(node->name), NULL));
		if (!node->self)
			continue;
		fputs(separator, out);
		for (size_t i = 0; i < length; i++)
			fprintf(out, "%c%u", i ? ',' : '[', path[i]);
		fputc(']', out);
		separator = ",";
	}
	free(path);
}

static void put_profile(FILE *out, const struct tree *tree, const struct tree_node *thread,
			struct dict *names)
{
	const struct tree_node *node;
	const char *separator = "";

	fputs("{\"type\":\"sampled\",\"name\":", out);
	text_put_json(out, thread->name);
	fprintf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64 ",\n\"samples\":[",
		tree->nanoseconds ? "nanoseconds" : "none", thread->total);
	put_stacks(out, thread, names);
	fputs("],\n\"weights\":[", out);
	for_each_below(node, thread) {
		if (node->self) {
			fprintf(out, "%s%" PRIu64, separator, node->self);
			separator = ",";
		}
	}
	fputs("]}", out);
}

int export_speedscope(const struct export *export)
{
	struct tree_options options = export->tree;
	FILE *out = export->out;
	struct dict names = {};
	const char **name;
	struct tree tree;

	options.by_weight = true;
	tree_build(&tree, export->profile, export->event, &options);
	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
	      "\"exporter\":\"pmutap\",\"activeProfileIndex\":0,\"name\":", out);
	text_put_json(out, export->title);
	fputs(",\n\"profiles\":[\n", out);
	for (const struct tree_node *thread = tree.root->child; thread; thread = thread->sibling) {
		put_profile(out, &tree, thread, &names);
		fputs(thread->sibling ? ",\n" : "\n", out);
	}
	fputs("],\n\"shared\":{\"frames\":[", out);
	dict_for_each(&names, name) {
		fputs(dict_index(name) ? ",\n{\"name\":" : "\n{\"name\":", out);
		text_put_json(out, *(const char *const *)dict_key(&names, name));
		fputc('}', out);
	}
	fputs("\n]}}\n", out);
	dict_clear(&names);
	tree_free(&tree);
	return 0;
}
