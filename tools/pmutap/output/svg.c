// SPDX-License-Identifier: GPL-2.0-only
/*
 * A flame graph as one SVG file.  It is complete without its script, which adds
 * zoom and search.  Each frame is an <svg> of its own, which clips the label.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/export.h"
#include "output/short_name.h"
#include "output/units.h"
#include "util/alloc.h"

/* So many of a title's characters fit, unless they are unusually wide. */
#define TITLE_LETTERS	120
/* The script has all of these as well. */
#define HEADER_HEIGHT	84
#define ROW_HEIGHT	17
#define MARGIN		8
/* Beyond so many rows, the picture ends where they are less than this percentage full. */
#define LEAST_ROWS	32
#define THIN_PERCENT	25
#define LABELLED_WIDTH	20
#define LETTER_WIDTH	6.5
/* In percent.  Narrower frames are left out, which bounds the size of a row. */
#define LEAST_DRAWN	0.01

asm(".pushsection .rodata; flamegraph_script: .incbin \"flamegraph.js\"; .byte 0; .popsection");

enum paint {
	PAINT_USER,
	PAINT_INLINED,
	PAINT_JIT,
	PAINT_PYTHON,
	PAINT_KERNEL,
	PAINT_RUNNING,
	PAINT_RUNNABLE,
	PAINT_BLOCKED,
	PAINT_UNKNOWN,
	PAINT_CUT,
	PAINT_THREAD,
	NR_PAINTS,
};

static const struct {
	const char *legend;
	int hue, saturation, lightness;
} paints[NR_PAINTS] = {
	[PAINT_USER] = { "user", 22, 90, 66 },
	[PAINT_INLINED] = { "inlined", 44, 90, 70 },
	[PAINT_JIT] = { "generated", 120, 45, 66 },
	[PAINT_PYTHON] = { "Python", 275, 55, 78 },
	[PAINT_KERNEL] = { "kernel", 200, 60, 68 },
	[PAINT_RUNNING] = { "running", 22, 90, 68 },
	[PAINT_RUNNABLE] = { "runnable (waiting for a CPU)", 110, 45, 68 },
	[PAINT_BLOCKED] = { "blocked", 215, 70, 74 },
	[PAINT_UNKNOWN] = { "no symbol", 25, 25, 74 },
	[PAINT_CUT] = { "cut stack", 350, 75, 68 },
	[PAINT_THREAD] = { NULL, 0, 0, 86 },
};

struct canvas {
	FILE *out;
	struct tree tree;
	const struct graph_style *style;
	const struct baseline *baseline;
	size_t rows, all_rows;		/* that are shown at first, and that there are */
	bool used[NR_PAINTS];
};

static void put_xml(FILE *out, const char *text)
{
	for (text = printable(text); *text; text++) {
		/* U+FFFE and U+FFFF are good UTF-8, but not allowed in XML. */
		if (!strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3)) {
			fputs("&#xfffd;", out);
			text += 2;
		} else if (strchr("<>&\"", *text)) {
			fputs(*text == '<' ? "&lt;" : *text == '>' ? "&gt;" :
			      *text == '&' ? "&amp;" : "&quot;", out);
		} else {
			fputc(*text, out);
		}
	}
}

static void put_attribute(FILE *out, const char *name, const char *value)
{
	fprintf(out, " %s=\"", name);
	put_xml(out, value);
	fputc('"', out);
}

static bool in_kernel(const struct frame *frame)
{
	return frame && dso_in_kernel(frame->dso);
}

static enum paint paint_of(const struct tree_node *node)
{
	const struct frame *frame = node->frame;

	if (frame && frame->dso->kind == DSO_LABEL)
		return strncmp(frame->function, "[cut", 4) ? PAINT_UNKNOWN : PAINT_CUT;
	if (node->state)
		return PAINT_RUNNING + node->state - PMUTAP_THREAD_RUNNING;
	if (!frame)
		return PAINT_THREAD;
	if (in_kernel(frame))
		return PAINT_KERNEL;
	if (frame->unknown)
		return PAINT_UNKNOWN;
	if (frame->dso->kind == DSO_JIT)
		return PAINT_JIT;
	if (frame->dso->kind == DSO_SCRIPT)
		return PAINT_PYTHON;
	return frame->inlined ? PAINT_INLINED : PAINT_USER;
}

/* A name has the same shade wherever it is; in a state's colour the kernel is darker. */
static void put_fill(FILE *out, const struct tree_node *node)
{
	enum paint paint = paint_of(node);
	unsigned int hash = 0;

	for (const char *c = node->name; *c; c++)
		hash = hash * 31 + (unsigned char)*c;
	fprintf(out, "hsl(%d,%d%%,%d%%)", paints[paint].hue + (int)(hash % 17) - 8,
		paints[paint].saturation, paints[paint].lightness + (int)(hash / 17 % 9) - 4 -
		(node->state && in_kernel(node->frame) ? 10 : 0));
}

/* From -1 for what has gone to 1 for what is new. */
static double change_of(const struct tree_node *node)
{
	return node->total ? 1 - 2.0 * node->total_before / node->total : 0;
}

/* The root makes the small changes, which are the usual ones, easier to see. */
static void put_change_fill(FILE *out, double change)
{
	fprintf(out, "hsl(%d,%.0f%%,%.0f%%)", change < 0 ? 215 : 5, 90 * cbrt(fabs(change)),
		91 - 31 * sqrt(fabs(change)));
}

static void put_weight(const struct canvas *canvas, const struct tree_node *node)
{
	const struct tree_node *root = canvas->tree.root;
	uint64_t before = node->total_before, after = node->total - before;
	bool nanoseconds = canvas->tree.nanoseconds;

	if (!canvas->baseline)
		fprintf(canvas->out, " (%s, %.2f%%)", format_weight(after, nanoseconds).text,
			percent_of(after, root->total));
	else if (canvas->baseline->scaled)
		fprintf(canvas->out, " (%.2f%% before, %.2f%% after)", percent_of(before, root->total_before),
			percent_of(after, root->total - root->total_before));
	else
		fprintf(canvas->out, " (%s before, %s after, %s)", format_weight(before, nanoseconds).text,
			format_weight(after, nanoseconds).text,
			before ? intern_printf("%+.1f%%", percent_of(after, before) - 100) : "new");
}

static bool is_folded(const struct canvas *canvas)
{
	return canvas->rows < canvas->all_rows;
}

/* The note that says what is left out has the row beyond the last. */
static long y_of(const struct canvas *canvas, long depth)
{
	return HEADER_HEIGHT + ROW_HEIGHT * (canvas->style->icicle ? depth :
					     (long)canvas->rows + is_folded(canvas) - 1 - depth);
}

static void put_frame(const struct canvas *canvas, const struct tree_node *node)
{
	uint64_t all = canvas->tree.root->total;
	double width = percent_of(node->total, all);
	const char *label = short_name(node->name), *own = node->frame ? own_name(label) : label;
	FILE *out = canvas->out;

	fprintf(out, "<svg class=\"frame%s%s\" x=\"%.4f%%\" y=\"%ld\" width=\"%.4f%%\" height=\"%d\"",
		width * GRAPH_WIDTH / 100 < LABELLED_WIDTH ? " narrow" : "", node->depth < canvas->rows ? "" : " hidden",
		percent_of(node->start, all), y_of(canvas, node->depth), width, ROW_HEIGHT);
	if (label != node->name)
		put_attribute(out, "data-name", node->name);
	if (own != label) {
		put_attribute(out, "data-label", label);
		put_attribute(out, "data-own", own);
	}
	fprintf(out, " data-start=\"%" PRIu64 "\" data-weight=\"%" PRIu64 "\" data-depth=\"%u\"><title>",
		node->start, node->total, node->depth);
	put_xml(out, node->name);
	put_weight(canvas, node);
	if (node->frame && node->frame->dso->kind != DSO_LABEL) {
		fputs(node->frame->inlined ? " inlined in " : " in ", out);
		put_xml(out, node->frame->dso->name);
	}
	fputs("</title><rect width=\"100%\" height=\"100%\" fill=\"", out);
	if (canvas->baseline)
		put_change_fill(out, change_of(node));
	else
		put_fill(out, node);
	fputs("\"/><text x=\"3\" y=\"12.5\">", out);
	put_xml(out, strlen(label) * LETTER_WIDTH > width * GRAPH_WIDTH / 100 ? own : label);
	fputs("</text></svg>\n", out);
}

static bool is_drawn(const struct canvas *canvas, const struct tree_node *node)
{
	return !node->depth ||
	       percent_of(node->total, canvas->tree.root->total) >= (canvas->style->least_percent ?: LEAST_DRAWN);
}

static const struct tree_node *next_drawn(const struct canvas *canvas, const struct tree_node *node)
{
	node = tree_next(node, true);
	while (node && !is_drawn(canvas, node))
		node = tree_next(node, false);
	return node;
}

static void put_change_legend(FILE *out)
{
	static const struct {
		double change;
		const char *text;
	} steps[] = {
		{ -1, "gone" }, { -1.0 / 3, "half" }, { 0, "the same" }, { 0.05, "a tenth more" }, { 1.0 / 3, "twice" },
		{ 1, "new" },
	};
	size_t x = MARGIN;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		fprintf(out, "<rect x=\"%zu\" y=\"37\" width=\"11\" height=\"11\" fill=\"", x);
		put_change_fill(out, steps[i].change);
		fprintf(out, "\"/><text x=\"%zu\" y=\"47\">%s</text>\n", x + 15, steps[i].text);
		x += 32 + 7 * strlen(steps[i].text);
	}
}

static void put_legend(const struct canvas *canvas)
{
	size_t x = MARGIN;

	for (int paint = 0; paint < NR_PAINTS; paint++) {
		if (!canvas->used[paint] || !paints[paint].legend)
			continue;
		fprintf(canvas->out,
			"<rect x=\"%zu\" y=\"37\" width=\"11\" height=\"11\" fill=\"hsl(%d,%d%%,%d%%)\"/><text x=\"%zu\" y=\"47\">%s</text>\n",
			x, paints[paint].hue, paints[paint].saturation, paints[paint].lightness,
			x + 15, paints[paint].legend);
		x += 32 + 7 * strlen(paints[paint].legend);
	}
}

static void put_preamble(const struct canvas *canvas)
{
	FILE *out = canvas->out;

	fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" data-rows=\"%zu\"%s>\n",
		GRAPH_WIDTH, HEADER_HEIGHT + (canvas->rows + is_folded(canvas)) * ROW_HEIGHT + MARGIN,
		canvas->style->most_rows, canvas->style->icicle ? " data-icicle=\"yes\"" : "");
	fputs("<style>\n"
	      "text { font: 12px sans-serif; fill: #111 }\n"
	      "#heading { font-size: 16px; font-weight: bold }\n"
	      "#deeper { fill: #666; font-style: italic }\n"
	      ".frame { cursor: pointer }\n"
	      ".frame rect { stroke: white; stroke-width: 1 }\n"
	      ".frame:hover rect { stroke: black }\n"
	      ".narrow rect { stroke-width: 0.2 }\n"
	      ".narrow text, .hidden { display: none }\n"
	      ".ancestor { opacity: 0.55 }\n"
	      ".match rect { fill: #e45fe4 }\n"
	      "</style>\n"
	      "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n", out);
}

/* A long command line says least in its middle. */
static const char *fitted(const char *title)
{
	size_t length = strlen(title), head = TITLE_LETTERS / 2, tail = length - TITLE_LETTERS / 2;

	if (length <= TITLE_LETTERS)
		return title;
	while (head && (title[head] & 0xc0) == 0x80)
		head--;
	while ((title[tail] & 0xc0) == 0x80)
		tail++;
	return intern_printf("%.*s\xe2\x80\xa6%s", (int)head, title, title + tail);
}

/* It comes last, so that it lies over the frames when the script keeps it in view. */
static void put_header(const struct canvas *canvas, const char *title)
{
	const struct event *event = canvas->tree.event;
	FILE *out = canvas->out;

	fprintf(out, "<g id=\"header\"><rect width=\"100%%\" height=\"%d\" fill=\"white\"/>\n",
		HEADER_HEIGHT - MARGIN);
	fputs("<g><title id=\"whole-heading\">", out);
	put_xml(out, title);
	fprintf(out, "</title><text id=\"heading\" x=\"%d\" y=\"22\">", MARGIN);
	put_xml(out, fitted(printable(title)));
	fprintf(out, "</text></g>\n<text id=\"details\" x=\"%d\" y=\"70\">", MARGIN);
	put_xml(out, event->name);
	if (canvas->baseline) {
		fprintf(out, ": %s samples before and %s after; widths are of both together</text>\n",
			format_count(canvas->baseline->event->samples).text, format_count(event->samples).text);
		put_change_legend(out);
	} else {
		fprintf(out, ": %s samples</text>\n", format_count(event->samples).text);
		put_legend(canvas);
	}
	fputs("</g>\n", out);
}

/* A few thin towers would make a tall picture with nearly nothing in it. */
static void choose_rows(struct canvas *canvas)
{
	uint64_t *filled = xcalloc(canvas->all_rows + 1, sizeof(*filled));

	for (const struct tree_node *node = canvas->tree.root; node; node = next_drawn(canvas, node))
		filled[node->depth] += node->total;
	canvas->rows = min(canvas->all_rows, canvas->style->most_rows ?: LEAST_ROWS);
	while (!canvas->style->most_rows && percent_of(filled[canvas->rows], filled[0]) >= THIN_PERCENT)
		canvas->rows++;
	free(filled);
}

static void put_note(const struct canvas *canvas)
{
	fprintf(canvas->out, "<text id=\"deeper\" x=\"%d\" y=\"%ld\">", MARGIN, y_of(canvas, canvas->rows) + 12);
	if (is_folded(canvas))
		fprintf(canvas->out, "Some stacks go up to %zu frames deeper; click one to see it whole.",
			canvas->all_rows - canvas->rows);
	fputs("</text>\n", canvas->out);
}

int export_svg(const struct export *export)
{
	struct canvas canvas = { .out = export->out, .style = &export->graph, .baseline = export->tree.baseline };
	const struct tree_node *node;

	tree_build(&canvas.tree, export->profile, export->event, &export->tree);
	for (node = canvas.tree.root; node; node = next_drawn(&canvas, node)) {
		canvas.all_rows = max(canvas.all_rows, (size_t)node->depth + 1);
		canvas.used[paint_of(node)] = true;
	}
	choose_rows(&canvas);
	put_preamble(&canvas);
	for (node = canvas.tree.root; node; node = next_drawn(&canvas, node))
		put_frame(&canvas, node);
	put_note(&canvas);
	put_header(&canvas, export->title);
	fprintf(canvas.out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flamegraph_script);
	tree_free(&canvas.tree);
	return 0;
}
