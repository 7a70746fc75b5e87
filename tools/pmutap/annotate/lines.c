// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "annotate/lines.h"
#include "symbols/demangle.h"
#include "util/alloc.h"

struct summed_line {
	struct line line;
	const void *last_counted;
};

size_t lines_of_instruction(const struct code *code, const struct instruction *instruction,
			    struct line lines[MAX_INLINE_DEPTH + 1])
{
	struct source_position positions[MAX_INLINE_DEPTH + 1];
	size_t found = image_sources(code->image, instruction->address, positions), count = 0;
	const char *directory = positions->directory;

	for (const struct source_position *at = positions; at < positions + found; at++) {
		if (!at->file || !at->line)
			continue;
		lines[count++] = (struct line){
			*at->file == '/' || !directory || *directory == '.' ? intern(at->file) :
									      intern_printf("%s/%s", directory, at->file),
			at->line, at->function ? symbol_display_name(intern(at->function), true) : NULL,
		};
	}
	return count;
}

/* @what is counted once in a line's Total, though a function be inlined into itself. */
static void add_line(struct dict *sums, const struct line *line, const void *what, const struct weights *weights,
		     bool is_self)
{
	uintptr_t key[] = { (uintptr_t)line->file, line->number, (uintptr_t)line->inlined };
	bool added;
	struct summed_line *sum = dict_get(sums, key, sizeof(key), &added);

	if (added)
		sum->line = (struct line){ line->file, line->number, line->inlined };
	if (sum->last_counted != what)
		weights_add(&sum->line.weights, is_self ? weights : &(struct weights){ .total = weights->total });
	sum->last_counted = what;
}

/* Scripts, unlike the sources of a binary, were on the recorded machine. */
static const char *file_of(const struct frame *frame)
{
	return *frame->file == '/' ? intern_printf("%s%s", frame->dso->file.symfs, frame->file) : frame->file;
}

static int in_source_order(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return strcmp(a->inlined ?: "", b->inlined ?: "") ?: strcmp(a->file, b->file) ?: ORDER(a->number, b->number);
}

size_t lines_of_function(const struct function *function, const struct code *code, struct line **lines)
{
	struct dict sums = DICT_OF(struct summed_line);
	struct line found[MAX_INLINE_DEPTH + 1];
	const struct summed_line *sum;
	const struct hit *hit;
	size_t count = 0;

	for (size_t i = 0; i < code->count; i++) {
		const struct instruction *instruction = &code->instructions[i];
		size_t depth = lines_of_instruction(code, instruction, found);

		for (size_t j = 0; j < depth; j++)
			add_line(&sums, &found[j], instruction, &instruction->weights, !j);
	}
	dict_for_each(&function->hits, hit)
		if (!code->count && hit->frame->file && hit->frame->line)
			add_line(&sums, &(struct line){ file_of(hit->frame), hit->frame->line }, hit, &hit->weights, true);

	*lines = xcalloc(sums.count + 1, sizeof(**lines));
	dict_for_each(&sums, sum)
		(*lines)[count++] = sum->line;
	qsort(*lines, count, sizeof(**lines), in_source_order);
	dict_clear(&sums);
	return count;
}
