// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "profile/history.h"
#include "util/alloc.h"

/* The start of a label, which stays the same when the thread is renamed. */
#define THREAD_KEY	offsetof(struct thread_label, comm)

const struct kept_stack *history_keep_stack(struct history *history, const uint32_t *locations,
					    size_t depth)
{
	struct kept_stack *stack = dict_get(&history->stacks, locations, depth * sizeof(*locations),
					    NULL);

	*stack = (struct kept_stack){ dict_key(&history->stacks, stack), depth };
	return stack;
}

static struct wait *wait_of(struct history *history, const struct resolved_sample *sample, int tid,
			    uint64_t start)
{
	uint64_t key[] = { (uintptr_t)sample->event->whole, tid, start };

	return dict_get(&history->waits, key, sizeof(key), NULL);
}

static void note_waker(struct history *history, const struct resolved_sample *sample,
		       const struct kept_stack *stack)
{
	struct wait *wait = wait_of(history, sample, sample->waker->sleeper[1], sample->waker->start);

	wait->waker = *sample->waker;
	wait->waker_thread = sample->thread;
	wait->waker_stack = stack;
}

static struct wait *note_wait(struct history *history, const struct resolved_sample *sample,
			      const struct kept_stack *stack)
{
	struct wait *wait = wait_of(history, sample, sample->thread->tid, sample->wait->start);
	bool has_descriptor = wait->info.inode || *wait->info.name;
	struct pmutap_wait_info earlier = wait->info;

	wait->weight += sample->weight;
	if (wait->thread && sample->time < wait->seen_until)
		return wait;
	wait->event = sample->event->whole;
	wait->thread = sample->thread;
	wait->stack = stack;
	wait->seen_until = sample->time;
	wait->cpu = sample->cpu;
	wait->python_flags = sample->python_flags;
	/* A scan can name a descriptor that the end of the wait cannot. */
	wait->info = has_descriptor ? earlier : *sample->wait;
	wait->info.woken = sample->wait->woken;
	wait->info.end = sample->wait->end;
	return wait;
}

static void keep_sample(void *context, const struct resolved_sample *sample)
{
	struct history *history = context;
	const struct kept_stack *stack = history_keep_stack(history, sample->stack, sample->depth);
	struct wait *wait = sample->wait ? note_wait(history, sample, stack) : NULL;

	if (sample->waker)
		note_waker(history, sample, stack);
	if (!sample->period && !sample->samples)
		return;
	*ARRAY_PUSH(history->moments, history->count, history->capacity) = (struct moment){
		sample->event->whole, sample->thread, stack, wait,
		sample->until, sample->period, sample->weight, sample->samples, sample->records,
		sample->cpu, sample->state, sample->method, sample->waiting, sample->python_flags,
	};
}

struct history *history_new(struct sample_stream *stream)
{
	struct history *history = xcalloc(1, sizeof(*history));

	history->waits = DICT_OF(struct wait);
	history->stacks = DICT_OF(struct kept_stack);
	history->consumer = (struct sample_consumer){ keep_sample, history, .sees_all = true };
	stream_add_consumer(stream, &history->consumer);
	return history;
}

void history_free(struct history *history)
{
	if (!history)
		return;
	free(history->moments);
	dict_clear(&history->waits);
	dict_clear(&history->stacks);
	free(history);
}

struct time_span wait_part(const struct wait *wait, enum pmutap_thread_state state)
{
	uint64_t start = wait->info.start, woken = wait->info.woken ?: wait->waker.woken;
	uint64_t end = max(start, wait->info.end ?: max(wait->seen_until, woken));

	woken = max(start, min(woken ?: end, end));
	return state == PMUTAP_THREAD_BLOCKED ? (struct time_span){ start, woken } :
						(struct time_span){ woken, end };
}

struct time_span moment_span(const struct moment *moment)
{
	struct time_span span = { moment->until, moment->until };

	if (moment->state > PMUTAP_THREAD_RUNNING)
		span.first -= min(moment->period, moment->until);
	if (moment->wait)
		span.first = min(max(span.first, wait_part(moment->wait, moment->state).first),
				 span.last);
	return span;
}

static uint64_t first_time(const struct dict *firsts, const struct moment *moment)
{
	return *(uint64_t *)dict_find(firsts, moment->thread, THREAD_KEY);
}

static int by_thread_and_time(const void *left, const void *right, void *firsts)
{
	const struct moment *a = *(struct moment *const *)left, *b = *(struct moment *const *)right;

	if (!same_thread(a, b))
		return ORDER(first_time(firsts, a), first_time(firsts, b)) ?:
		       ORDER(a->thread->tid, b->thread->tid) ?: ORDER(a->thread->pid, b->thread->pid);
	return ORDER(a->until, b->until) ?: ORDER(a, b);
}

const struct moment **history_by_thread(const struct history *history, const struct event *event)
{
	const struct moment **list = xcalloc(history->count + 1, sizeof(*list));
	struct dict firsts = DICT_OF(uint64_t);
	size_t count = 0;

	for_each_moment(at, history) {
		uint64_t *first;
		bool added;

		if (at->event != event || !at->weight)
			continue;
		first = dict_get(&firsts, at->thread, THREAD_KEY, &added);
		*first = added ? at->until : min(*first, at->until);
		list[count++] = at;
	}
	qsort_r(list, count, sizeof(*list), by_thread_and_time, &firsts);
	dict_clear(&firsts);
	return list;
}
