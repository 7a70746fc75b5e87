// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "perfdata/order.h"
#include "util/alloc.h"

/*
 * A file may have no FINISHED_ROUND records, or very few.  Whenever this much is held, the
 * older half is delivered anyway.
 */
#define MAX_HELD_BYTES	(512UL << 20)

struct held_record {
	uint64_t time, arrival;
	struct perf_event_header *record;
	void *note;
};

static int by_time(const void *left, const void *right)
{
	const struct held_record *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->arrival < b->arrival ? -1 : 1;
}

/* Deliver the oldest records, @most at most, up to the time @until. */
static void release(struct order *order, size_t most, uint64_t until)
{
	size_t done;

	if (!order->count)
		return;
	qsort(order->held, order->count, sizeof(*order->held), by_time);
	for (done = 0; done < most && order->held[done].time <= until; done++) {
		struct held_record *held = &order->held[done];

		order->deliver(order->context, held->record, held->note);
		order->bytes -= held->record->size + sizeof(*held);
		free(held->record);
	}
	order->count -= done;
	memmove(order->held, order->held + done, order->count * sizeof(*order->held));
}

void order_add(struct order *order, const struct perf_event_header *record, uint64_t time,
	       void *note)
{
	if (!time || time == UINT64_MAX) {
		order->deliver(order->context, record, note);
		return;
	}
	*ARRAY_PUSH(order->held, order->count, order->capacity) = (struct held_record){
		time, order->arrivals++, memcpy(xmalloc(record->size), record, record->size), note,
	};
	order->newest = max(order->newest, time);
	order->bytes += record->size + sizeof(*order->held);
	if (order->bytes > MAX_HELD_BYTES)
		release(order, order->count / 2, UINT64_MAX);
}

void order_end_round(struct order *order)
{
	release(order, order->count, order->newest_of_last_round);
	order->newest_of_last_round = order->newest;
}

void order_flush(struct order *order)
{
	release(order, order->count, UINT64_MAX);
}

void order_free(struct order *order)
{
	while (order->count)
		free(order->held[--order->count].record);
	free(order->held);
}
