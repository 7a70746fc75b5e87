/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sorting the records of many rings by time.  Records are held back until a
 * PERFDATA_RECORD_FINISHED_ROUND shows that no older one can come.
 */
#ifndef PMUTAP_PERFDATA_ORDER_H
#define PMUTAP_PERFDATA_ORDER_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

struct order {
	/* Gets each record in turn, with the @note that was given to order_add() for it. */
	void (*deliver)(void *context, const struct perf_event_header *record, void *note);
	void *context;

	/* private: */
	struct held_record *held;
	size_t count, capacity, bytes;
	uint64_t arrivals;
	uint64_t newest, newest_of_last_round;
};

/* Keeps a copy of @record, unless @time is zero: then it is delivered at once. */
void order_add(struct order *order, const struct perf_event_header *record, uint64_t time,
	       void *note);
/*
 * For a FINISHED_ROUND record: deliver all that is no newer than what came before the
 * previous one.
 */
void order_end_round(struct order *order);
/* Deliver everything. */
void order_flush(struct order *order);
void order_free(struct order *order);

#endif
