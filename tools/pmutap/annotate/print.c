// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "annotate/lines.h"
#include "annotate/print.h"
#include "output/short_name.h"
#include "output/units.h"
#include "symbols/demangle.h"
#include "util/message.h"

/* Up to so many lines without code are shown between two that have some. */
#define MAX_GAP		6
#define TAB_WIDTH	4
#define MAX_LINE_BYTES	400

struct page {
	struct annotation_style *style;
	FILE *out;
	const struct function *function;
	struct code code;
	bool has_total;
	int address_width;
};

static void put_share(const struct page *page, uint64_t part, uint64_t whole)
{
	if (part)
		fprintf(page->out, " %7.2f%%", percent_of(part, whole));
	else
		fprintf(page->out, "%9s", "");
}

static void put_weights(const struct page *page, const struct weights *weights)
{
	const struct weights *whole = &page->function->whole.weights;

	put_share(page, weights->self, whole->self);
	if (page->has_total)
		put_share(page, weights->total, whole->total);
	if (page->style->show_samples)
		fprintf(page->out, " %8.0" PRIu64, weights->samples);
	fputs("  ", page->out);
}

static void put_titles(const struct page *page)
{
	fprintf(page->out, "\n#%8s%s%s  ", "Self", page->has_total ? "    Total" : "",
		page->style->show_samples ? "  Samples" : "");
}

static void put_source(FILE *out, const char *text)
{
	char line[MAX_LINE_BYTES + TAB_WIDTH];
	size_t length = 0;

	for (; *text && length < MAX_LINE_BYTES; text++) {
		line[length++] = *text == '\t' ? ' ' : *text;
		while (*text == '\t' && length % TAB_WIDTH)
			line[length++] = ' ';
	}
	line[length] = '\0';
	text_put(out, line);
	fputs(*text ? "...\n" : "\n", out);
}

static void put_line(const struct page *page, const struct line *line)
{
	const char *text = source_line(&page->style->sources, line->file, line->number);

	if (!text && !line->weights.total)
		return;
	put_weights(page, &line->weights);
	fprintf(page->out, "%6u  ", line->number);
	put_source(page->out, text ?: "");
}

static bool are_together(const struct line *a, const struct line *b)
{
	return a->file == b->file && a->inlined == b->inlined;
}

/* The @count @lines of one function in one file. */
static void put_block(const struct page *page, const struct line *lines, size_t count)
{
	put_titles(page);
	fprintf(page->out, "%6s  %s", "Line", printable(lines->file));
	if (lines->inlined)
		fprintf(page->out, ", inlined: %s", printable(short_name(lines->inlined)));
	fputc('\n', page->out);
	for (const struct line *line = lines; line < lines + count; line++) {
		unsigned int next = line + 1 < lines + count ? line[1].number : 0;

		put_line(page, line);
		for (unsigned int i = line->number + 1; i < next && next - line->number <= MAX_GAP + 1; i++)
			put_line(page, &(struct line){ line->file, i });
	}
}

/* Returns whether there were any.  Inlined functions without samples are left out. */
static bool put_lines(const struct page *page)
{
	struct line *lines;
	size_t count = lines_of_function(page->function, &page->code, &lines), end;

	for (size_t first = 0; first < count; first = end) {
		uint64_t total = 0;

		for (end = first; end < count && are_together(&lines[first], &lines[end]); end++)
			total += lines[end].weights.total;
		if (total)
			put_block(page, &lines[first], end - first);
	}
	free(lines);
	return count;
}

/* As in "main.c:12 > parse at parse.h:30": the line of the annotated function comes first. */
static const char *origin_of(const struct page *page, const struct line *lines, size_t count)
{
	const char *text = "";

	for (const struct line *line = lines + count; line-- > lines;)
		text = intern_printf("%s%s%s%s%s:%u", text, *text ? " > " : "", short_name(line->inlined ?: ""),
				     line->inlined ? " at " : "",
				     page->style->full_paths ? line->file : basename(line->file), line->number);
	return text;
}

/* Say where @instruction comes from, unless that is *@last again. */
static void put_origin(const struct page *page, const struct instruction *instruction, const char **last)
{
	struct line lines[MAX_INLINE_DEPTH + 1];
	size_t count = lines_of_instruction(&page->code, instruction, lines);
	const char *origin = count ? origin_of(page, lines, count) : NULL, *text;

	if (!origin || origin == *last)
		return;
	*last = origin;
	text = source_line(&page->style->sources, lines->file, lines->number) ?: "";
	put_weights(page, &(struct weights){});
	fprintf(page->out, "; %s%s", printable(origin), *text ? "    " : "");
	put_source(page->out, text + strspn(text, " \t"));
}

/* "^" and "v" point the way to a target within the function. */
static void put_target(const struct page *page, const struct instruction *instruction)
{
	const struct code *code = &page->code;
	uint64_t target = instruction->target;
	const struct range *callee = image_function(code->image, target);

	if (target >= code->start && target < code->end)
		fprintf(page->out, "  %c +0x%" PRIx64, target <= instruction->address ? '^' : 'v', target - code->start);
	else if (callee && callee->name && target == callee->start)
		fprintf(page->out, "  <%s>", printable(short_name(symbol_display_name(intern(callee->name), true))));
	else if (callee && callee->name)
		fprintf(page->out, "  <%s+0x%" PRIx64 ">",
			printable(short_name(symbol_display_name(intern(callee->name), true))), target - callee->start);
}

static void put_instruction(const struct page *page, const struct instruction *instruction)
{
	put_weights(page, &instruction->weights);
	fprintf(page->out, "%*" PRIx64 "  %7s %c  %-*s%s", page->address_width, instruction->address,
		intern_printf("+0x%" PRIx64, instruction->address - page->code.start), instruction->is_target ? '>' : ' ',
		*instruction->operands ? (int)max(strlen(instruction->mnemonic) + 1, 8UL) : 0, instruction->mnemonic,
		instruction->operands);
	if (instruction->target)
		put_target(page, instruction);
	fputc('\n', page->out);
}

static void put_code(struct page *page)
{
	const struct instruction *all = page->code.instructions;
	size_t context = page->style->context, count = page->code.count, next_hit = 0, last_hit = SIZE_MAX;
	const char *origin = NULL;
	bool skipping = false;

	page->address_width = snprintf(NULL, 0, "%7" PRIx64, page->code.end);
	put_titles(page);
	fprintf(page->out, "%*s  %7s    Instruction\n", page->address_width, "Address", "Offset");
	for (size_t i = 0; i < count; i++) {
		bool near;

		for (next_hit = max(next_hit, i); next_hit < count && !all[next_hit].weights.total;)
			next_hit++;
		last_hit = next_hit == i ? i : last_hit;
		near = context == SIZE_MAX || (next_hit < count && next_hit - i <= context) ||
		       (last_hit <= i && i - last_hit <= context);
		if (!near && !skipping) {
			put_weights(page, &(struct weights){});
			fputs("...\n", page->out);
			origin = NULL;
		}
		skipping = !near;
		if (near && !page->style->hides_source)
			put_origin(page, &all[i], &origin);
		if (near)
			put_instruction(page, &all[i]);
	}
}

static bool has_inlined_code(const struct page *page)
{
	struct line lines[MAX_INLINE_DEPTH + 1];

	for (size_t i = 0; i < page->code.count; i++)
		if (page->code.instructions[i].weights.total &&
		    lines_of_instruction(&page->code, &page->code.instructions[i], lines) > 1)
			return true;
	return false;
}

/* A function's own Self and Total do not tell: they are equal if it calls only itself. */
static bool has_calls(const struct function *function)
{
	const struct hit *hit;

	dict_for_each(&function->hits, hit)
		if (hit->weights.total != hit->weights.self)
			return true;
	return false;
}

bool annotate_function(struct annotation_style *style, const struct function *function, const struct event *event)
{
	const struct weights *weights = &function->whole.weights;
	const struct frame *frame = function->whole.frame;
	struct page page = { style, style->out, function };
	const char *why = code_decode(&page.code, function, style->intel_syntax);
	bool has_lines;

	page.has_total = has_calls(function) || (!style->hides_source && has_inlined_code(&page));
	fprintf(page.out, "# %s in %s: %s samples; Self %.2f%% and Total %.2f%% of %s\n", printable(frame->function),
		printable(frame->dso->name), format_count(weights->samples).text, percent_of(weights->self, event->weight),
		percent_of(weights->total, event->weight), printable(event->name));
	has_lines = !style->hides_source && put_lines(&page);
	if (!why && !style->hides_code)
		put_code(&page);
	free(page.code.instructions);
	fflush(page.out);

	if (why && (!has_lines || frame->dso->kind == DSO_FILE || dso_in_kernel(frame->dso)))
		pr_warning("the code of %s cannot be shown: %s", frame->function, why);
	else if (!has_lines && !style->hides_source)
		pr_note("%s has no source lines; build it with -g, or install its debug symbols", frame->dso->name);
	return has_lines || (!why && !style->hides_code);
}
