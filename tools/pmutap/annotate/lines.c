// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "annotate/lines.h"
#include "symbols/demangle.h"
#include "util/alloc.h"

struct summed_line {
	struct line line;
	const struct visit *last_visit;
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

static struct summed_line *sum_of(struct dict *sums, const struct line *line)
{
	uintptr_t key[] = { (uintptr_t)line->file, line->number, (uintptr_t)line->inlined };
	bool added;
	struct summed_line *sum = dict_get(sums, key, sizeof(key), &added);

	if (added)
		sum->line = (struct line){ line->file, line->number, line->inlined };
	return sum;
}

/* Scripts, unlike the sources of a binary, were on the recorded machine. */
static const char *file_of(const struct frame *frame)
{
	return *frame->file == '/' ? intern_printf("%s%s", frame->dso->file.symfs, frame->file) : frame->file;
}

/* As lines_of_instruction().  Without code, a hit's frame may still know its line. */
static size_t lines_of_hit(const struct code *code, const struct hit *hit, struct line lines[MAX_INLINE_DEPTH + 1])
{
	const struct instruction *instruction = code->count ? code_find_hit(code, hit) : NULL;

	if (instruction)
		return lines_of_instruction(code, instruction, lines);
	if (code->count || !hit->frame->file || !hit->frame->line)
		return 0;
	*lines = (struct line){ file_of(hit->frame), hit->frame->line };
	return 1;
}

/* A recursion, or a function that is inlined into itself, meets a line several times, and counts once. */
static void add_visit(struct dict *sums, const struct code *code, const struct visit *visit)
{
	struct line found[MAX_INLINE_DEPTH + 1];

	for (size_t i = 0; i < visit->count; i++) {
		for (size_t depth = lines_of_hit(code, visit->hits[i], found); depth--;) {
			struct summed_line *sum = sum_of(sums, &found[depth]);

			weights_add_visit(&sum->line.weights, &sum->last_visit, visit);
		}
	}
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
	const struct visit *visit;
	const struct hit *hit;
	size_t count = 0;

	for (size_t i = 0; i < code->count; i++)
		for (size_t depth = lines_of_instruction(code, &code->instructions[i], found); depth--;)
			sum_of(&sums, &found[depth]);
	dict_for_each(&function->hits, hit)
		if (lines_of_hit(code, hit, found))
			weights_add_self(&sum_of(&sums, found)->line.weights, &hit->weights);
	dict_for_each(&function->visits, visit)
		add_visit(&sums, code, visit);

	*lines = xcalloc(sums.count + 1, sizeof(**lines));
	dict_for_each(&sums, sum)
		(*lines)[count++] = sum->line;
	qsort(*lines, count, sizeof(**lines), in_source_order);
	dict_clear(&sums);
	return count;
}
