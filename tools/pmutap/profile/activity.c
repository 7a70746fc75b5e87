// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "profile/activity.h"
#include "util/alloc.h"

/*
 * The periods that a sampled thread can go without a sample: one of each kind of wait, and one and
 * a half of running, with jitter.
 */
#define LONGEST_GAP	4
/* The samples of a CPU or a GIL that are looked at, on either side of a time. */
#define NEIGHBOURS	8

static void add(struct activity_list *list, struct activity activity)
{
	*ARRAY_PUSH(list->items, list->count, list->capacity) = activity;
}

static bool is_long(const struct activities *all, struct time_span span)
{
	return span.last - span.first >= all->period;
}

static void add_wait(struct activities *all, struct wait *wait, enum pmutap_thread_state state)
{
	struct time_span part = wait_part(wait, state);
	struct activity activity = { wait->thread->tid, state, part, wait->thread, wait->stack, wait };

	if (!is_long(all, part))
		return;
	add(&all->long_waits, activity);
	activity.owner = wait->thread->pid;
	if (wait->python_flags & PMUTAP_PYTHON_HOLDS_GIL)
		add(&all->long_gil_waits, activity);
}

static void add_moment(struct activities *all, const struct moment *moment)
{
	struct activity sample = {
		moment->thread->tid, moment->state, { moment->until, moment->until },
		moment->thread, moment->stack, moment->wait,
	};

	if (moment->state == PMUTAP_THREAD_RUNNING) {
		sample.wait = NULL;
		add(&all->samples, sample);
		sample.owner = moment->cpu;
		add(&all->on_cpu, sample);
	} else if (moment->wait && !is_long(all, wait_part(moment->wait, moment->state))) {
		add(&all->samples, sample);
	} else {
		return;
	}
	sample.owner = moment->thread->pid;
	if (moment->python_flags & PMUTAP_PYTHON_HOLDS_GIL)
		add(&all->gil_samples, sample);
}

static int by_owner_and_time(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;

	return ORDER(a->owner, b->owner) ?: ORDER(a->span.last, b->span.last);
}

static void sort(struct activity_list *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), by_owner_and_time);
}

void activities_init(struct activities *all, const struct history *history, const struct event *event)
{
	struct wait *wait;

	*all = (struct activities){ .period = event_fixed_period(event) ?: 1 };
	dict_for_each(&history->waits, wait) {
		if (wait->event != event)
			continue;
		add_wait(all, wait, PMUTAP_THREAD_BLOCKED);
		add_wait(all, wait, PMUTAP_THREAD_RUNNABLE);
	}
	for (size_t i = 0; i < history->count; i++)
		if (history->moments[i].event == event)
			add_moment(all, &history->moments[i]);
	sort(&all->long_waits);
	sort(&all->samples);
	sort(&all->on_cpu);
	sort(&all->long_gil_waits);
	sort(&all->gil_samples);
}

void activities_free(struct activities *all)
{
	free(all->long_waits.items);
	free(all->samples.items);
	free(all->on_cpu.items);
	free(all->long_gil_waits.items);
	free(all->gil_samples.items);
}

/* The index of the first of @owner's that ends at @time or later, or of where that would be. */
static size_t search(const struct activity_list *list, int owner, uint64_t time)
{
	const struct activity key = { owner, .span.last = time };
	size_t low = 0, high = list->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (by_owner_and_time(&list->items[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* NULL unless there is such an item, and it is @owner's.  @index may have wrapped below zero. */
static const struct activity *item(const struct activity_list *list, size_t index, int owner)
{
	return index < list->count && list->items[index].owner == owner ? &list->items[index] : NULL;
}

bool thread_is_sampled(const struct activities *all, int tid)
{
	return item(&all->samples, search(&all->samples, tid, 0), tid) ||
	       item(&all->long_waits, search(&all->long_waits, tid, 0), tid);
}

static const struct activity *wait_at(const struct activity_list *waits, int owner, uint64_t time)
{
	const struct activity *wait = item(waits, search(waits, owner, time), owner);

	return wait && wait->span.first <= time ? wait : NULL;
}

/* Finds the two of @owner's around @time, where they reach into @window, and narrows @gap to them. */
static void find_around(const struct activity_list *list, int owner, uint64_t time,
			struct time_span window, struct time_span *gap, const struct activity *around[2])
{
	size_t index = search(list, owner, time);
	const struct activity *before = item(list, index - 1, owner), *after = item(list, index, owner);

	around[0] = before && before->span.last >= window.first ? before : NULL;
	around[1] = after && after->span.first <= window.last ? after : NULL;
	if (around[0])
		gap->first = max(gap->first, before->span.last);
	if (around[1])
		gap->last = min(gap->last, after->span.first);
}

static uint64_t distance(const struct activity *sample, uint64_t time)
{
	return max(sample->span.last, time) - min(sample->span.last, time);
}

static const struct activity *nearer(const struct activity *a, const struct activity *b, uint64_t time)
{
	return !a || (b && distance(b, time) < distance(a, time)) ? b : a;
}

const struct activity *thread_activity(const struct activities *all, int tid, uint64_t time,
				       struct time_span window, bool *brief)
{
	const struct activity *wait = wait_at(&all->long_waits, tid, time), *around[2];
	struct time_span gap = window;

	if (wait)
		return wait;
	find_around(&all->long_waits, tid, time, window, &gap, around);
	find_around(&all->samples, tid, time, window, &gap, around);
	*brief = (gap.last - gap.first) / LONGEST_GAP <= all->period;
	return *brief ? nearer(around[0], around[1], time) : NULL;
}

/* Of the samples that @owner has in @list, the nearest to @time of a thread other than @tid. */
static const struct activity *holder_at(const struct activities *all, const struct activity_list *list,
					int owner, uint64_t time, int tid)
{
	size_t middle = search(list, owner, time);
	const struct activity *best = NULL;

	for (size_t i = middle - NEIGHBOURS; i != middle + NEIGHBOURS; i++) {
		const struct activity *sample = item(list, i, owner);

		if (sample && sample->thread->tid != tid &&
		    distance(sample, time) / LONGEST_GAP <= all->period &&
		    !wait_at(&all->long_waits, sample->thread->tid, time))
			best = nearer(best, sample, time);
	}
	return best;
}

const struct activity *cpu_activity(const struct activities *all, int cpu, uint64_t time, int tid)
{
	return holder_at(all, &all->on_cpu, cpu, time, tid);
}

const struct activity *gil_activity(const struct activities *all, const struct thread_label *waiter,
				    uint64_t time)
{
	return wait_at(&all->long_gil_waits, waiter->pid, time) ?:
	       holder_at(all, &all->gil_samples, waiter->pid, time, waiter->tid);
}
