// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "output/focus.h"
#include "output/short_name.h"
#include "output/units.h"
#include "util/alloc.h"
#include "util/message.h"

#define MOST_LISTED	8

/* From worst to best. */
enum fit { FIT_NONE, FIT_IN_ARGUMENTS, FIT_WITHIN, FIT_END, FIT_WHOLE };

struct candidate {
	const char *name;
	enum fit fit;
	uint64_t samples;
	const struct entry *last_entry;
};

static enum fit fit_of(const char *name, const char *text)
{
	const char *shown = short_name(name);
	size_t length = strlen(text), before = strlen(shown) - length;

	if (!strcmp(name, text))
		return FIT_WHOLE;
	if (!strstr(shown, text))
		return strstr(name, text) ? FIT_IN_ARGUMENTS : FIT_NONE;
	if (!strcmp(shown + before, text) && (!before || shown[before - 1] == ':'))
		return FIT_END;
	return FIT_WITHIN;
}

/* "put" fits put(int) as it would fit shop::put. */
static enum fit fit_of_frame(const struct frame *frame, const char *text)
{
	enum fit bare = fit_of(frame->name, text), shown = fit_of(frame->function, text);

	return max(shown, bare == FIT_WHOLE ? FIT_END : bare);
}

static void gather(struct dict *candidates, struct profile *profile, const struct event *event, const char *text)
{
	struct stack_walk walk = { profile, event };

	while (stack_walk_next(&walk)) {
		for (size_t i = 0; i < walk.stack.count; i++) {
			const char *name = walk.stack.frames[i]->function;
			struct candidate *candidate = dict_get(candidates, &name, sizeof(name), NULL);

			if (!candidate->name)
				*candidate = (struct candidate){
					name, fit_of_frame(walk.stack.frames[i], text),
				};
			if (candidate->last_entry != walk.entry)
				candidate->samples += walk.entry->samples;
			candidate->last_entry = walk.entry;
		}
	}
}

static int best_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->fit != b->fit)
		return a->fit > b->fit ? -1 : 1;
	return (a->samples < b->samples) - (a->samples > b->samples) ?: strcmp(a->name, b->name);
}

static int ask_for_one(const struct candidate *best, size_t count, const char *text)
{
	pr_error("%zu functions fit '%s'; give more of the name, as of one of these:", count, text);
	for (size_t i = 0; i < count && i < MOST_LISTED; i++)
		fprintf(stderr, "        %s\n", printable(best[i].name));
	return EXIT_FAILURE;
}

int focus_find(struct profile *profile, const struct event *event, const char **text, bool *found)
{
	struct dict candidates = DICT_OF(struct candidate);
	struct candidate *sorted, *candidate;
	size_t count = 0;
	int status = 0;

	gather(&candidates, profile, event, *text);
	sorted = xcalloc(candidates.count + 1, sizeof(*sorted));
	dict_for_each(&candidates, candidate)
		sorted[dict_index(candidate)] = *candidate;
	qsort(sorted, candidates.count, sizeof(*sorted), best_first);
	dict_clear(&candidates);

	while (sorted[count].fit && sorted[count].fit == sorted[0].fit)
		count++;
	*found = count;
	if (count > 1)
		status = ask_for_one(sorted, count, *text);
	else if (count)
		*text = sorted[0].name;
	free(sorted);
	return status;
}

/* How many characters must be added, removed or changed to make @b of @a. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b), *row = xcalloc(length + 1, sizeof(*row)), distance;

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t changed = diagonal + (*a != b[j - 1]), shifted = min(row[j], row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = min(changed, shifted);
		}
	}
	distance = row[length];
	free(row);
	return distance;
}

const char *focus_nearest(struct profile *profile, const struct event *event, const char *text)
{
	struct dict candidates = DICT_OF(struct candidate);
	const struct candidate *candidate, *best = NULL;
	size_t least = (strlen(text) + 1) / 3;
	const char *hint;

	gather(&candidates, profile, event, text);
	dict_for_each(&candidates, candidate) {
		size_t distance = edit_distance(short_name(candidate->name), text);

		if (distance < least || (distance == least && (!best || candidate->samples > best->samples))) {
			best = candidate;
			least = distance;
		}
	}
	hint = best ? intern_printf(" (the nearest is '%s')", short_name(best->name)) : "";
	dict_clear(&candidates);
	return hint;
}
