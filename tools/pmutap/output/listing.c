// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/listing.h"
#include "output/short_name.h"
#include "output/units.h"
#include "util/alloc.h"

#define PERCENT_WIDTH	8
#define COUNT_WIDTH	12
#define CHANGE_WIDTH	15

/* Writes the fields of one line after another. */
struct printer {
	const struct listing *listing;
	const struct table_layout *layout;
	int widths[NR_COLUMNS];
	bool heading;		/* print each field's title instead of its value */
	bool in_line;
};

static void separate(struct printer *p)
{
	char separator = p->listing->separator;

	if (!p->in_line)
		fputs(p->heading ? "#" : separator ? "" : " ", p->listing->out);
	else if (separator)
		fputc(separator, p->listing->out);
	else
		fputs("  ", p->listing->out);
	p->in_line = true;
}

static void end_line(struct printer *p)
{
	fputc('\n', p->listing->out);
	p->in_line = false;
	p->heading = false;
}

static void put_number(struct printer *p, const char *title, int width, const char *text)
{
	separate(p);
	fprintf(p->listing->out, "%*s", p->listing->separator ? 0 : width, p->heading ? title : text);
}

static void put_percent(struct printer *p, const char *title, double value)
{
	char text[40];

	snprintf(text, sizeof(text), "%.2f%s", value, p->listing->separator ? "" : "%");
	put_number(p, title, PERCENT_WIDTH, text);
}

static void put_count(struct printer *p, const char *title, uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	put_number(p, title, COUNT_WIDTH, text);
}

int characters_in(const char *text)
{
	int count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

void put_separated(FILE *out, const char *text, char separator)
{
	if (!strchr(text, separator) && !strchr(text, '"')) {
		fputs(text, out);
		return;
	}
	fputc('"', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputc('"', out);
}

const char *shown_name(const struct listing *listing, const char *name)
{
	return printable(listing->separator || listing->full_names ? name : short_name(name));
}

static void put_name(struct printer *p, size_t column, const char *name)
{
	const char *text = p->heading ? column_title(p->layout->columns[column]) : name;
	int padding = column + 1 < p->layout->count ? p->widths[column] - characters_in(text) : 0;

	separate(p);
	if (p->listing->separator)
		put_separated(p->listing->out, text, p->listing->separator);
	else
		fprintf(p->listing->out, "%s%*s", text, max(padding, 0), "");
}

static void put_names(struct printer *p, const struct row *row)
{
	for (size_t i = 0; i < p->layout->count; i++)
		put_name(p, i, p->heading ? NULL : shown_name(p->listing, row->names[i]));
	end_line(p);
}

static void make_room(struct printer *p, const struct row *row)
{
	for (size_t i = 0; i < p->layout->count; i++) {
		int title = strlen(column_title(p->layout->columns[i]));
		int name = min(characters_in(shown_name(p->listing, row->names[i])), MAX_NAME_WIDTH);

		if (name > p->widths[i] || title > p->widths[i])
			p->widths[i] = name > title ? name : title;
	}
}

static bool is_shown(const struct listing *listing, size_t index, double percent)
{
	return (!listing->most_rows || index < listing->most_rows) &&
	       percent >= listing->least_percent;
}

void mention_rest(const struct listing *listing, size_t shown, size_t count)
{
	if (shown < count && shown == listing->most_rows)
		fprintf(listing->out, "# %zu more; --limit 0 shows all\n", count - shown);
}

void list_summary(const struct listing *listing, const char *label, const struct event *event)
{
	bool clock = event_is_clock(event);

	fprintf(listing->out, "# %s%s: %s samples", label, printable(event->name),
		format_count(event->samples).text);
	if (!event->unweighed)
		fprintf(listing->out, ", %s%s", format_weight(event->weight, clock).text,
			clock ? "" : " events");
	fputc('\n', listing->out);
	for (size_t i = 0; event->nr_parts > 1 && i < event->nr_parts; i++)
		fprintf(listing->out, "# %6.2f%% %s\n",
			percent_of(event->parts[i].weight, event->weight),
			printable(event->parts[i].name));
	if (!event_has_states(event))
		return;
	for (int state = PMUTAP_THREAD_RUNNING; state < NR_STATES; state++)
		fprintf(listing->out, "# %6.2f%% %s%s, %s\n",
			percent_of(event->state_weight[state], event->weight), state_name(state),
			state == PMUTAP_THREAD_RUNNABLE ? " (waiting for a CPU)" : "",
			format_weight(event->state_weight[state], clock).text);
}

static void put_row(struct printer *p, const struct row *row, const struct event *event)
{
	static const char * const titles[NR_STATES] = { NULL, "Running", "Runnable", "Blocked" };

	put_percent(p, "Self", percent_of(row->self, event->weight));
	if (!p->listing->hide_total)
		put_percent(p, "Total", percent_of(row->total, event->weight));
	if (!p->listing->hide_total && event_has_states(event))
		for (int state = PMUTAP_THREAD_RUNNING; state < NR_STATES; state++)
			put_percent(p, titles[state],
				    percent_of(row->state_total[state], event->weight));
	if (p->listing->show_samples)
		put_count(p, "Samples", row->samples);
	if (p->listing->show_weight)
		put_count(p, "Period", row->self);
	put_names(p, row);
}

void list_table(const struct listing *listing, const struct table *table, const struct event *event,
		void (*after_row)(const struct row *row, void *context), void *context)
{
	struct printer p = { .listing = listing, .layout = &table->layout, .heading = true };
	const struct row **rows = xcalloc(table->count + 1, sizeof(*rows));
	size_t shown = 0, count = 0;

	for (size_t i = 0; i < table->count; i++) {
		const struct row *row = table->rows[i];
		uint64_t weight = table->layout.by_total ? row->total : row->self;

		if (listing->hide_total && !row->samples)
			continue;
		count++;
		if (is_shown(listing, shown, percent_of(weight, table->weight))) {
			make_room(&p, row);
			rows[shown++] = row;
		}
	}
	put_row(&p, &(struct row){}, event);
	for (size_t i = 0; i < shown; i++) {
		put_row(&p, rows[i], event);
		if (after_row)
			after_row(rows[i], context);
	}
	mention_rest(listing, shown, count);
	free(rows);
}

struct change {
	const struct row *row;
	uint64_t before, after;
	double share_before, share_after;
	double size;		/* in percent of the heavier profile; or of the share, with no unit */
};

static uint64_t weight_in(const struct table *table, const struct row *like)
{
	const struct row *row = table_find(table, like);

	return !row ? 0 : table->layout.by_total ? row->total : row->self;
}

static uint64_t distance(const struct change *change)
{
	return max(change->before, change->after) - min(change->before, change->after);
}

static double points_of(const struct change *change)
{
	return change->share_after - change->share_before;
}

static struct change change_of(const struct row *row, const struct table *before,
			       const struct table *after, enum weight_unit unit)
{
	struct change change = { row, weight_in(before, row), weight_in(after, row) };

	change.share_before = percent_of(change.before, before->weight);
	change.share_after = percent_of(change.after, after->weight);
	change.size = unit ? percent_of(distance(&change), max(before->weight, after->weight)) :
			     fabs(points_of(&change));
	return change;
}

static int largest_first(const void *left, const void *right, void *layout)
{
	const struct change *a = left, *b = right;

	if (a->size != b->size)
		return a->size > b->size ? -1 : 1;
	return compare_row_names(a->row, b->row, layout);
}

static size_t find_changes(const struct table *before, const struct table *after,
			   enum weight_unit unit, struct change *changes)
{
	size_t count = 0;

	for (size_t i = 0; i < after->count + before->count; i++) {
		const struct row *row = i < after->count ? after->rows[i] :
							   before->rows[i - after->count];
		struct change change = change_of(row, before, after, unit);

		if ((i < after->count || !table_find(after, row)) && (change.before || change.after))
			changes[count++] = change;
	}
	qsort_r(changes, count, sizeof(*changes), largest_first, (void *)&after->layout);
	return count;
}

/* A share can rise while the time falls, so only the latter is called a change. */
static void put_absolute(struct printer *p, const struct change *change, enum weight_unit unit)
{
	char sign = change->after < change->before ? '-' : '+', text[48];

	if (p->listing->separator)
		snprintf(text, sizeof(text), "%c%" PRIu64, sign, distance(change));
	else
		snprintf(text, sizeof(text), "%c%s", sign,
			 format_weight(distance(change), unit == UNIT_NANOSECONDS).text);
	put_number(p, "Change", CHANGE_WIDTH, text);
	snprintf(text, sizeof(text), "%c%.2f%s", sign, percent_of(distance(change), change->before),
		 p->listing->separator ? "" : "%");
	put_number(p, "Relative", PERCENT_WIDTH + 1, change->before ? text : "new");
}

static void put_change(struct printer *p, const struct change *change, enum weight_unit unit)
{
	char points[16];

	put_percent(p, "Before", change->share_before);
	put_percent(p, "After", change->share_after);
	snprintf(points, sizeof(points), "%+.2f", points_of(change));
	put_number(p, "Points", PERCENT_WIDTH, points);
	if (unit)
		put_absolute(p, change, unit);
	put_names(p, change->row);
}

void list_difference(const struct listing *listing, const struct table *before,
		     const struct table *after, enum weight_unit unit)
{
	struct printer p = { .listing = listing, .layout = &after->layout, .heading = true };
	struct change *changes = xcalloc(before->count + after->count + 1, sizeof(*changes));
	size_t count = find_changes(before, after, unit, changes), shown = 0;

	for (; shown < count && is_shown(listing, shown, changes[shown].size); shown++)
		make_room(&p, changes[shown].row);
	put_change(&p, &(struct change){}, unit);
	for (size_t i = 0; i < shown; i++)
		put_change(&p, &changes[i], unit);
	mention_rest(listing, shown, count);
	free(changes);
}

static void put_branch(struct printer *p, const struct tree *tree, const struct tree_node *node,
		       bool callers)
{
	const char *name = intern_printf("%*s%s%s", 2 * node->depth, "",
					 shown_name(p->listing, node->name),
					 node->frame && node->frame->inlined ? " (inlined)" : "");

	put_percent(p, "Total", percent_of(node->total, tree->event->weight));
	if (!callers)
		put_percent(p, "Self", percent_of(node->self, tree->event->weight));
	put_name(p, 0, name);
	end_line(p);
}

void list_tree(const struct listing *listing, const struct tree *tree, bool callers)
{
	static const struct table_layout layout = { .columns = { COLUMN_SYMBOL }, .count = 1 };
	struct printer p = { .listing = listing, .layout = &layout, .heading = true };
	const struct tree_node *node = tree->root;

	put_branch(&p, tree, node, callers);
	while (node) {
		bool shown = !node->depth ||
			     percent_of(node->total, tree->root->total) >= listing->least_percent;

		if (shown)
			put_branch(&p, tree, node, callers);
		node = tree_next(node, shown && (!listing->most_depth ||
						 node->depth < listing->most_depth));
	}
}
