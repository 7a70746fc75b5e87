// SPDX-License-Identifier: GPL-2.0-only
/*
 * However long a steady load runs, it keeps producing new stacks, because any interrupt's
 * work can land on top of any function.  Such stacks have almost no weight but would make
 * up most of the file, so they are gathered under one name.
 */
#include <stdlib.h>

#include "bpf/sums.h"
#include "perfdata/format.h"
#include "util/alloc.h"

/* A rare stack has less than this part of its event's weight, */
#define RARE_PART	10000
/* and those gathered have at most this part, so that no share is off by more. */
#define GATHERED_PART	100

void sums_add(struct dict *sums, const struct stack *stack, const struct sum *part)
{
	size_t size = offsetof(struct stack, frames) +
		      (stack->nr_kernel + stack->nr_user) * sizeof(*stack->frames);
	bool added;
	struct sum *sum = dict_get(sums, stack, size, &added);

	if (added) {
		*sum = *part;
	} else {
		sum->tally.period += part->tally.period;
		sum->tally.samples += part->tally.samples;
	}
}

static const struct stack *stack_of(const struct dict *sums, const struct sum *sum)
{
	return dict_key(sums, sum);
}

/* By event, and then lightest first. */
static int compare_sums(const void *left, const void *right, void *sums)
{
	const struct sum *a = *(struct sum * const *)left, *b = *(struct sum * const *)right;
	__u64 a_id = stack_of(sums, a)->format->id, b_id = stack_of(sums, b)->format->id;

	if (a_id != b_id)
		return a_id < b_id ? -1 : 1;
	return (a->tally.period > b->tally.period) - (a->tally.period < b->tally.period);
}

static void gather(struct dict *sums, struct sum *sum)
{
	const struct stack *stack = stack_of(sums, sum);
	struct stack rare = {
		.format = stack->format,
		.thread = stack->thread,
		.ip = PERFDATA_RARE_STACKS_IP,
		.nr_user = 1,
		.in_user = true,
		.frames = { PERFDATA_RARE_STACKS_IP },
	};

	sums_add(sums, &rare, sum);
	sum->tally.period = 0;
}

/* Deal with the first event of the @count sums in @sorted, and return how many were its. */
static size_t gather_of_event(struct dict *sums, struct sum **sorted, size_t count)
{
	const struct weighted_format *format = stack_of(sums, sorted[0])->format;
	__u64 total = 0, gathered = 0;
	size_t own = 0;

	while (own < count && stack_of(sums, sorted[own])->format == format)
		total += sorted[own++]->tally.period;
	for (size_t i = 0; i < own && sorted[i]->tally.period < total / RARE_PART; i++) {
		gathered += sorted[i]->tally.period;
		if (gathered > total / GATHERED_PART)
			break;
		gather(sums, sorted[i]);
	}
	return own;
}

void sums_gather_rare(struct dict *sums)
{
	size_t count = sums->count;
	struct sum **sorted = xcalloc(count + 1, sizeof(*sorted));

	for (size_t i = 0; i < count; i++)
		sorted[i] = sums->values[i];
	qsort_r(sorted, count, sizeof(*sorted), compare_sums, sums);
	for (size_t done = 0; done < count;)
		done += gather_of_event(sums, sorted + done, count - done);
	free(sorted);
}

size_t sums_write(const struct dict *sums, weighted_fn fn, void *context)
{
	struct weighted_record record;
	const struct sum *sum;
	size_t count = 0;

	dict_for_each(sums, sum) {
		const struct stack *stack = stack_of(sums, sum);
		struct stack_tally tally = sum->tally;

		if (!tally.period)
			continue;
		tally.ip = stack->ip;
		tally.link = stack->link;
		tally.nr_kernel = stack->nr_kernel;
		tally.nr_user = stack->nr_user;
		tally.in_user = stack->in_user;
		weighted_sample(&record, stack->format, &sum->key, &tally, stack->frames);
		fn(&record.header, context);
		count++;
	}
	return count;
}
