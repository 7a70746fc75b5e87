// SPDX-License-Identifier: GPL-2.0-only
/*
 * The wall clock's total hardly moves, since a thread that stops running starts to wait.  So each
 * row also names what stands out in it: the function that is furthest above its own average.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/grid.h"
#include "output/timeline.h"
#include "output/times.h"
#include "output/units.h"
#include "profile/place.h"
#include "util/alloc.h"

#define BAR_WIDTH	24
/* Less than this share of a row does not stand out. */
#define NOTABLE_PERCENT	1

struct slice {
	uint64_t weights[NR_STATES], total;
	const struct cell_key *outstanding;
	uint64_t excess;
};

struct cell_key {
	const char *function;
	uint64_t state;
	uint64_t slice;		/* the number of slices stands for all of them */
};

struct timeline {
	const struct listing *listing;
	const struct event *event;
	struct time_span span;
	struct slice *slices;
	size_t count;
	struct dict cells;	/* the weight of each struct cell_key */
};

static uint64_t start_of(const struct timeline *line, size_t slice)
{
	return line->span.first + SCALE(line->span.last - line->span.first, slice, line->count);
}

static size_t slice_at(const struct timeline *line, uint64_t time)
{
	time = min(max(time, line->span.first), line->span.last);
	return SCALE(time - line->span.first, line->count, (__uint128_t)line->span.last - line->span.first + 1);
}

static uint64_t *cell(struct timeline *line, struct cell_key key, size_t slice)
{
	key.slice = slice;
	return dict_get(&line->cells, &key, sizeof(key), NULL);
}

static void add_weight(struct timeline *line, struct cell_key key, size_t slice, uint64_t weight)
{
	line->slices[slice].weights[key.state] += weight;
	line->slices[slice].total += weight;
	*cell(line, key, slice) += weight;
	*cell(line, key, line->count) += weight;
}

/* A long wait is spread over the slices that it lasted for. */
static void add_moment(struct timeline *line, const struct moment *moment, const char *function)
{
	struct cell_key key = { function, moment->state ?: PMUTAP_THREAD_RUNNING };
	struct time_span span = moment_span(moment);
	size_t first = slice_at(line, span.first), last = slice_at(line, span.last);

	if (first == last && span.first >= line->span.first && span.last <= line->span.last) {
		add_weight(line, key, first, moment->weight);
		return;
	}
	for (size_t i = first; i <= last; i++) {
		uint64_t from = max(span.first, start_of(line, i));
		uint64_t until = min(span.last, start_of(line, i + 1));

		if (from < until)
			add_weight(line, key, i, SCALE(moment->period, until - from, span.last - span.first));
	}
}

static void find_outstanding(struct timeline *line)
{
	const uint64_t *weight;

	dict_for_each(&line->cells, weight) {
		const struct cell_key *key = dict_key(&line->cells, weight);
		uint64_t average = *cell(line, *key, line->count) / line->count;
		struct slice *slice = &line->slices[key->slice];

		if (*weight > average + slice->excess &&
		    percent_of(*weight - average, slice->total) >= NOTABLE_PERCENT) {
			slice->excess = *weight - average;
			slice->outstanding = key;
		}
	}
}

static const char *bar_of(const struct slice *slice, uint64_t highest)
{
	char bar[BAR_WIDTH + 1] = "";
	uint64_t sum = 0;

	for (int state = PMUTAP_THREAD_RUNNING; state < NR_STATES; state++) {
		size_t length = strlen(bar);

		sum += slice->weights[state];
		memset(bar + length, " #+."[state],
		       (size_t)(percent_of(sum, highest) * BAR_WIDTH / 100 + 0.5) - length);
	}
	return intern(bar);
}

static void add_amount(struct grid *grid, const struct event *event, uint64_t weight)
{
	if (event_is_clock(event))
		grid_add_time(grid, weight);
	else
		grid_add(grid, intern_printf("%" PRIu64, weight));
}

static void print_slices(const struct timeline *line, const struct sample_stream *stream)
{
	static const char * const plain[] = { "--time", ">Weight", "Activity", ">Excess", "Stands out", NULL };
	static const char * const stated[] = {
		"--time", ">Running", ">Runnable", ">Blocked", "Activity", ">Excess", "Stands out", NULL
	};
	bool states = event_has_states(line->event);
	struct grid grid = { line->listing, states ? stated : plain };
	enum time_base base = line->listing->times;
	uint64_t highest = 0;

	for (size_t i = 0; i < line->count; i++)
		highest = max(highest, line->slices[i].total);
	for (size_t i = 0; i < line->count; i++) {
		const struct slice *slice = &line->slices[i];
		const struct cell_key *top = slice->outstanding;

		grid_add(&grid, intern_printf("%s,%s", format_time(stream, base, start_of(line, i)),
					      format_time(stream, base, start_of(line, i + 1))));
		for (int state = PMUTAP_THREAD_RUNNING; state < (states ? NR_STATES : 2); state++)
			add_amount(&grid, line->event, slice->weights[state]);
		grid_add(&grid, bar_of(slice, highest));
		add_amount(&grid, line->event, slice->excess);
		grid_add(&grid, !top ? "" : !states ? top->function :
				intern_printf("%s (%s)", top->function, state_name(top->state)));
	}
	grid_print(&grid, NULL, NULL);
}

/* The first sample of a wait comes some time after its start. */
static struct time_span span_of(const struct profile *profile, const struct event *event)
{
	struct time_span span = profile->stream.span, window = filter_window(&profile->stream.filter, span);
	const struct history *history = profile->history;

	for_each_moment(at, history)
		if (at->event == event && at->weight)
			span.first = min(span.first, moment_span(at).first);
	span.first = max(span.first, window.first);
	span.last = max(span.first, min(span.last, window.last));
	return span;
}

void list_timeline(const struct listing *listing, struct profile *profile, const struct event *event,
		   size_t slices)
{
	struct sample_stream *stream = &profile->stream;
	uint64_t period = event_is_clock(event) ? event_fixed_period(event) : 0;
	struct timeline line = {
		listing, event, span_of(profile, event), xcalloc(slices + 1, sizeof(*line.slices)),
		slices, DICT_OF(uint64_t),
	};
	const struct history *history = profile->history;
	struct frame_list frames = {};

	/* In a shorter row, any one sample would stand out. */
	if (period)
		line.count = min(slices, (line.span.last - line.span.first) / period ?: 1);
	stack_table_name(&stream->stacks);
	for_each_moment(at, history) {
		if (at->event != event || !at->weight)
			continue;
		stack_frames(&stream->stacks, at->stack->locations, at->stack->depth, &frames);
		add_moment(&line, at, frames.frames[self_frame(&frames, at->waiting)]->function);
	}
	find_outstanding(&line);
	print_slices(&line, stream);
	free(frames.frames);
	free(line.slices);
	dict_clear(&line.cells);
}
