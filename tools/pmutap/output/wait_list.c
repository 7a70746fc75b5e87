// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/grid.h"
#include "output/times.h"
#include "output/wait_list.h"
#include "output/wait_text.h"
#include "profile/cause.h"
#include "util/alloc.h"

struct longest {
	const struct listing *listing;
	struct stack_table *stacks;
	struct wait **waits;
};

struct group {
	uint64_t weight, count;
	struct wait *longest;
	/* Of the waker and its place that most of the weight goes to. */
	const char *waker, *from;
	uint64_t waker_weight;
};

static uint64_t length_in(const struct wait *wait, enum pmutap_thread_state state)
{
	struct time_span part = wait_part(wait, state);

	return part.last - part.first;
}

static uint64_t length_of(const struct wait *wait)
{
	return length_in(wait, PMUTAP_THREAD_BLOCKED) + length_in(wait, PMUTAP_THREAD_RUNNABLE);
}

static bool is_asleep_throughout(const struct wait *wait)
{
	return wait->info.flags & PMUTAP_WAIT_BEGAN_EARLIER && !wait->info.woken && !wait->waker.size;
}

/* Idle threads come last, or they would fill the table. */
static int longest_first(const void *left, const void *right)
{
	const struct wait *a = *(struct wait *const *)left, *b = *(struct wait *const *)right;

	return ORDER(is_asleep_throughout(a), is_asleep_throughout(b)) ?:
	       ORDER(length_of(b), length_of(a)) ?: ORDER(a->info.start, b->info.start);
}

static size_t rows_shown(const struct listing *listing, size_t count)
{
	return listing->most_rows ? min(listing->most_rows, count) : count;
}

static void put_stack(const struct longest *list, const char *title, struct kept_stack stack)
{
	struct frame_list frames = {};

	stack_frames(list->stacks, stack.locations, stack.depth, &frames);
	for (size_t i = 0; i < frames.count; i++)
		fprintf(list->listing->out, "%16s %s\n", i ? "" : title,
			shown_name(list->listing, frames.frames[i]->function));
	free(frames.frames);
}

static void put_stacks(size_t row, void *context)
{
	const struct longest *list = context;
	const struct wait *wait = list->waits[row];

	put_stack(list, "waits in", *wait->stack);
	if (wait->waker.size)
		put_stack(list, "woken from", waker_stack(list->stacks, wait));
	fputc('\n', list->listing->out);
}

static void add_wait_row(struct grid *grid, struct sample_stream *stream, struct wait *wait)
{
	struct wait_text text = wait_text(&stream->stacks, wait);
	bool earlier = wait->info.flags & PMUTAP_WAIT_BEGAN_EARLIER && !grid->listing->separator;

	grid_add(grid, intern_printf("%s%s", earlier ? "before " : "",
				     format_time(stream, grid->listing->times, wait->info.start)));
	grid_add_time(grid, length_in(wait, PMUTAP_THREAD_BLOCKED));
	grid_add_time(grid, length_in(wait, PMUTAP_THREAD_RUNNABLE));
	grid_add(grid, intern_printf("%d:%s", wait->thread->tid, wait->thread->comm));
	grid_add(grid, text.place);
	grid_add(grid, text.on);
	grid_add(grid, text.waker);
	grid_add(grid, text.from);
}

void list_longest_waits(const struct listing *listing, struct profile *profile,
			const struct event *event, bool stacks)
{
	static const char * const titles[] = {
		">Start", ">Blocked", ">Runnable", "Thread", "Where", "On", "Woken by", "From", NULL
	};
	const struct dict *waits = &profile->history->waits;
	struct longest list = {
		listing, &profile->stream.stacks, xcalloc(waits->count + 1, sizeof(*list.waits))
	};
	struct grid grid = { listing, titles };
	size_t count = 0;
	struct wait *wait;

	dict_for_each(waits, wait)
		if (wait->event == event && wait->weight)
			list.waits[count++] = wait;
	qsort(list.waits, count, sizeof(*list.waits), longest_first);
	for (size_t i = 0; i < rows_shown(listing, count); i++)
		add_wait_row(&grid, &profile->stream, list.waits[i]);

	fputs("# The longest waits\n", listing->out);
	grid_print(&grid, stacks ? put_stacks : NULL, &list);
	mention_rest(listing, rows_shown(listing, count), count);
	free(list.waits);
}

/* A futex's address means something only in its process, and so does a descriptor of no file. */
static struct group *group_of(struct dict *groups, const struct wait *wait, const struct wait_text *text,
			      enum wait_grouping grouping)
{
	bool shared = wait->info.inode && *wait->info.name != '[';
	uintptr_t place[] = { (uintptr_t)wait->thread->comm, (uintptr_t)text->place, (uintptr_t)text->call };
	uintptr_t lock[] = { shared ? 0 : wait->thread->pid, wait->info.inode, (uintptr_t)text->object };

	if (grouping == WAITS_BY_LOCK && !*text->object)
		return NULL;
	return dict_get(groups, grouping == WAITS_BY_LOCK ? lock : place, sizeof(place), NULL);
}

static void add_to_group(struct group *group, struct dict *wakers, struct wait *wait,
			 const struct wait_text *text)
{
	const void *key[] = { group, text->waker_kind, text->from };
	uint64_t *weight = dict_get(wakers, key, sizeof(key), NULL);

	group->weight += wait->weight;
	group->count++;
	if (!group->longest || length_of(wait) > length_of(group->longest))
		group->longest = wait;
	*weight += wait->weight;
	if (*weight > group->waker_weight) {
		group->waker_weight = *weight;
		group->waker = text->waker_kind;
		group->from = text->from;
	}
}

static int heaviest_group_first(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	return ORDER(b->weight, a->weight) ?: ORDER(dict_index(a), dict_index(b));
}

static void add_group_row(struct grid *grid, struct sample_stream *stream, const struct group *group,
			  enum wait_grouping grouping)
{
	struct wait *wait = group->longest;
	struct wait_text text = wait_text(&stream->stacks, wait);

	grid_add_time(grid, group->weight);
	grid_add(grid, intern_printf("%" PRIu64, group->count));
	grid_add_time(grid, length_of(wait));
	grid_add(grid, format_time(stream, grid->listing->times, wait->info.start));
	grid_add(grid, wait->thread->comm);
	grid_add(grid, text.place);
	grid_add(grid, grouping == WAITS_BY_LOCK ? text.on : text.call);
	grid_add(grid, group->waker);
	grid_add(grid, group->from);
}

void list_summed_waits(const struct listing *listing, struct profile *profile,
		       const struct event *event, enum wait_grouping grouping)
{
	static const char * const titles[] = {
		">Time", ">Sampled", ">Longest", ">Its start", "Command", "Where", "On",
		"Mostly woken by", "From", NULL
	};
	struct dict groups = DICT_OF(struct group), wakers = DICT_OF(uint64_t);
	struct grid grid = { listing, titles };
	struct group *group, **sorted;
	struct wait *wait;

	dict_for_each(&profile->history->waits, wait) {
		struct wait_text text;

		if (wait->event != event || !wait->weight)
			continue;
		text = wait_text(&profile->stream.stacks, wait);
		group = group_of(&groups, wait, &text, grouping);
		if (group)
			add_to_group(group, &wakers, wait, &text);
	}
	sorted = xcalloc(groups.count + 1, sizeof(*sorted));
	dict_for_each(&groups, group)
		sorted[dict_index(group)] = group;
	qsort(sorted, groups.count, sizeof(*sorted), heaviest_group_first);
	for (size_t i = 0; i < rows_shown(listing, groups.count); i++)
		add_group_row(&grid, &profile->stream, sorted[i], grouping);

	fprintf(listing->out, "# Waits by %s; Time is estimated from the samples\n",
		grouping == WAITS_BY_LOCK ? "lock or descriptor" : "place");
	grid_print(&grid, NULL, NULL);
	mention_rest(listing, rows_shown(listing, groups.count), groups.count);
	free(sorted);
	dict_clear(&groups);
	dict_clear(&wakers);
}
