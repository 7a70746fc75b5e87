// SPDX-License-Identifier: GPL-2.0-only
/*
 * The time that a sample of a wait stands for is cut into equal slices, and one instant of each is
 * followed from waker to waker.  So the work for a sample is bounded, however long it waited and
 * however much its waker did meanwhile.
 */
#include <stdlib.h>
#include <string.h>

#include "profile/activity.h"
#include "profile/blame.h"
#include "profile/cause.h"
#include "util/alloc.h"

#define SLICES_A_PERIOD	4
#define MAX_SLICES	256
/* Each waker was awake before the last, so no chain is a circle; but a file can say anything. */
#define MAX_LINKS	32

#define TOO_LONG	"[unexplained: chain too long]"

struct blamer {
	struct history *history;
	struct sample_stream *stream;
	struct activities activities;
	uint64_t random;

	/* The stack that is being made grows from its end. */
	uint32_t chain[MAX_STACK_DEPTH];
	size_t depth;
	bool waiting;

	struct moment *moments;
	size_t count, capacity;
};

static void add_locations(struct blamer *blamer, const uint32_t *locations, size_t depth)
{
	blamer->depth += depth;
	memcpy(blamer->chain + MAX_STACK_DEPTH - blamer->depth, locations, depth * sizeof(*locations));
}

static void add_label(struct blamer *blamer, const char *text)
{
	add_locations(blamer, &(uint32_t){ stack_label(&blamer->stream->stacks, text) }, 1);
}

/* Two labels always fit after a stack.  Returns false if the chain has to end. */
static bool add_stack(struct blamer *blamer, const struct kept_stack *stack)
{
	bool fits = blamer->depth + stack->depth + 2 <= MAX_STACK_DEPTH;

	if (fits)
		add_locations(blamer, stack->locations, stack->depth);
	else
		add_label(blamer, TOO_LONG);
	return fits;
}

static void blame_cpu(struct blamer *blamer, const struct wait *wait, uint64_t time)
{
	const struct activity *holder = cpu_activity(&blamer->activities, wait->cpu, time,
						     wait->thread->tid);

	if (!holder) {
		add_label(blamer, BLAME_NO_HOLDER);
		return;
	}
	add_label(blamer, intern_printf("[CPU held by %s]", holder->thread->comm));
	add_stack(blamer, holder->stack);
}

static bool has_user_frames(struct blamer *blamer, const struct kept_stack *stack)
{
	enum dso_kind outermost = stack_location(&blamer->stream->stacks,
						 stack->locations[stack->depth - 1])->dso->kind;

	return outermost == DSO_FILE || outermost == DSO_JIT || outermost == DSO_SCRIPT ||
	       outermost == DSO_LABEL;
}

/* With no sample of the waker in the wait, the best that is known is where it was at the end. */
static void blame_without_sample(struct blamer *blamer, const struct wait *wait, bool brief)
{
	struct kept_stack stack = waker_stack(&blamer->stream->stacks, wait);

	if (!has_user_frames(blamer, &stack) &&
	    !thread_is_sampled(&blamer->activities, wait->waker_thread->tid))
		add_label(blamer, BLAME_OUTSIDER);
	else if (!brief)
		add_label(blamer, "[unexplained: no samples of that thread]");
	else
		blamer->waiting = add_stack(blamer, &stack);
}

static void blame_other_cause(struct blamer *blamer, enum cause cause)
{
	blamer->waiting = cause >= CAUSE_TIMER;
	add_label(blamer, blamer->waiting ? cause_name(cause) :
			  intern_printf("[unexplained: %s", cause_name(cause) + 1));
}

/* Not the middle of each slice, which could keep step with a program's own rhythm. */
static uint64_t instant_in(struct blamer *blamer, uint64_t from, uint64_t until)
{
	blamer->random += 0x9e3779b97f4a7c15ULL;
	return from + SCALE(until - from, blamer->random, UINT64_MAX);
}

/* Both return what the thread to blame was doing at @time, or NULL if the chain has ended. */
static const struct activity *blame_waker(struct blamer *blamer, const struct wait *wait, uint64_t time,
					  struct time_span window)
{
	const struct activity *next;
	bool brief = false;

	add_label(blamer, intern_printf("[woken by %s]", wait->waker.comm));
	next = thread_activity(&blamer->activities, wait->waker_thread->tid, time, window, &brief);
	if (!next)
		blame_without_sample(blamer, wait, brief);
	return next;
}

static const struct activity *blame_gil(struct blamer *blamer, const struct wait *wait, uint64_t time)
{
	const struct activity *holder = gil_activity(&blamer->activities, wait->thread, time);

	add_label(blamer, holder ? intern_printf("[GIL held by %s]", holder->thread->comm) :
				   "[unexplained: no samples of the GIL's holder]");
	return holder;
}

/* Adds all that explains why @wait was in @state at @time. */
static void follow(struct blamer *blamer, struct wait *wait, enum pmutap_thread_state state,
		   uint64_t time)
{
	struct time_span window = wait_part(wait, state);

	for (int link = 0; link < MAX_LINKS; link++) {
		enum cause cause = cause_of(&blamer->stream->stacks, wait);
		const struct activity *next;
		struct time_span part;

		if (state == PMUTAP_THREAD_RUNNABLE)
			return blame_cpu(blamer, wait, time);
		if (cause != CAUSE_THREAD && cause != CAUSE_GIL)
			return blame_other_cause(blamer, cause);

		next = cause == CAUSE_GIL ? blame_gil(blamer, wait, time) : blame_waker(blamer, wait, time, window);
		if (!next || !add_stack(blamer, next->stack) || !next->wait)
			return;

		wait = next->wait;
		state = next->state;
		part = wait_part(wait, state);
		window.first = max(window.first, part.first);
		window.last = max(window.first, min(window.last, part.last));
		/* A short wait stands for others like it, so the instant may lie outside it. */
		if (time < window.first || time > window.last)
			time = instant_in(blamer, window.first, window.last);
	}
	add_label(blamer, TOO_LONG);
}

static void add_slice(struct blamer *blamer, struct moment slice, bool first)
{
	struct moment *last = first ? NULL : &blamer->moments[blamer->count - 1];

	slice.stack = history_keep_stack(blamer->history,
					 blamer->chain + MAX_STACK_DEPTH - blamer->depth, blamer->depth);
	slice.waiting = blamer->waiting;
	if (last && last->stack == slice.stack) {
		last->until = slice.until;
		last->period += slice.period;
		last->weight += slice.weight;
		return;
	}
	if (!first)
		slice.samples = slice.records = 0;
	*ARRAY_PUSH(blamer->moments, blamer->count, blamer->capacity) = slice;
}

static void blame_moment(struct blamer *blamer, const struct moment *moment)
{
	struct time_span window = filter_window(&blamer->stream->filter, blamer->stream->span);
	uint64_t periods = min(moment->weight / blamer->activities.period, MAX_SLICES / SLICES_A_PERIOD);
	uint64_t slices = min((periods ?: 1) * SLICES_A_PERIOD, moment->weight);
	struct time_span span = moment_span(moment);

	if (window.first < span.last && window.last > span.first)
		span = (struct time_span){ max(span.first, window.first), min(span.last, window.last) };
	for (uint64_t i = 0; i < slices; i++) {
		uint64_t from = span.first + SCALE(span.last - span.first, i, slices);
		struct moment slice = *moment;

		slice.until = span.first + SCALE(span.last - span.first, i + 1, slices);
		slice.weight = SCALE(moment->weight, i + 1, slices) - SCALE(moment->weight, i, slices);
		slice.period = slice.weight;
		blamer->depth = 0;
		blamer->waiting = false;
		if (add_stack(blamer, moment->stack))
			follow(blamer, moment->wait, moment->state, instant_in(blamer, from, slice.until));
		add_slice(blamer, slice, !i);
	}
}

static void blame_event(struct blamer *blamer, const struct event *event)
{
	const struct history *history = blamer->history;

	activities_init(&blamer->activities, history, event);
	for_each_moment(at, history) {
		if (at->event != event || !at->samples)
			continue;
		if (at->wait && at->weight)
			blame_moment(blamer, at);
		else
			*ARRAY_PUSH(blamer->moments, blamer->count, blamer->capacity) = *at;
	}
	activities_free(&blamer->activities);
}

void blame(struct history *history, struct sample_stream *stream)
{
	struct blamer *blamer = xcalloc(1, sizeof(*blamer));

	blamer->history = history;
	blamer->stream = stream;
	for (size_t i = 0; i < stream->events.count; i++)
		if (stream->events.events[i]->samples)
			blame_event(blamer, stream->events.events[i]);
	free(history->moments);
	history->moments = blamer->moments;
	history->count = blamer->count;
	history->capacity = blamer->capacity;
	free(blamer);
}
