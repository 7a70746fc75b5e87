// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "perfdata/format.h"
#include "perfdata/order.h"
#include "symbols/machine.h"
#include "tables/finisher.h"
#include "tables/partial.h"
#include "tables/shelf.h"
#include "util/alloc.h"
#include "util/clock.h"

/* While more than this waits for tables, the oldest go on without. */
#define MAX_WAITING_BYTES	(128 << 20)
/* Threads and files, from one perf.data to the next. */
#define MAX_REMEMBERED		16384

struct held {
	TAILQ_ENTRY(held) link;
	uint64_t pass;			/* in which it was drained */
	uint64_t since;
	struct partial partial;
	size_t size;			/* of @record */
	size_t room;			/* for more frames */
	bool waits;			/* for a table; until then it is in the queue */
	struct range_map mappings;	/* of its process, at its time */
	__u64 record[];
};

TAILQ_HEAD(held_list, held);

struct finisher {
	const struct event_list *events;
	bool all_have_copies;
	struct machine machine;
	struct order queue;
	struct shelf shelf;
	struct held_list held;		/* in the order of draining */
	size_t waiting_bytes;
	uint64_t pass, pass_of_last_round;
	struct bytes output;
	struct finished_counts counts;
};

/* One attempt to walk a held sample's copy. */
struct attempt {
	struct finisher *finisher;
	struct held *held;
	bool may_wait;
	bool guessed;			/* a table was missing, and the frame pointer had to do */
	const struct mapping *mapping;	/* the latest, and its table */
	const struct pmutap_rows *rows;
};

static const struct pmutap_rule *find_rule(void *context, uint64_t pc)
{
	struct attempt *attempt = context;
	const struct mapping *mapping = range_map_find(&attempt->held->mappings, pc);

	if (!mapping || ((struct dso *)mapping->object)->kind != DSO_FILE)
		return pmutap_no_rule();
	if (mapping != attempt->mapping)
		attempt->rows = shelf_find(&attempt->finisher->shelf, mapping,
					   attempt->held->partial.tid, attempt->held->since);
	attempt->mapping = mapping;
	if (attempt->rows && attempt->rows->nr_rows)
		return pmutap_rows_find(attempt->rows, pc + mapping->bias);
	if (!attempt->rows && attempt->may_wait)
		return NULL;
	attempt->guessed = true;
	return pmutap_no_rule();
}

/* Unless it has to wait for a table, @held is written and freed. */
static void try_to_finish(struct finisher *finisher, struct held *held, bool may_wait)
{
	struct attempt attempt = { finisher, held, may_wait };
	struct partial *partial = &held->partial;
	__u64 frames[MAX_FINISHED_DEPTH + 1];
	struct pmutap_walk walk = { frames, frames + held->room };

	if (partial->can_walk)
		copy_walk(&partial->stack, find_rule, &attempt, &walk);
	if (walk.cut == PMUTAP_CUT_TABLE)
		return;
	if (attempt.guessed)
		walk.cut = PMUTAP_CUT_TABLE;
	if (walk.cut)
		*walk.next++ = walk.cut == PMUTAP_CUT_REACH ? PMUTAP_FRAME_CUT_COPY :
							      pmutap_cut_mark(walk.cut);
	finisher->counts.by_cut[walk.cut]++;
	partial_finish(partial, frames, walk.next - frames, &finisher->output);

	finisher->waiting_bytes -= held->size;
	TAILQ_REMOVE(&finisher->held, held, link);
	range_map_clear(&held->mappings);
	free(held);
}

/* Try those that wait again.  The oldest may wait no more until only @most bytes do. */
static void retry_waiting(struct finisher *finisher, size_t most)
{
	struct held *held, *next;

	for (held = TAILQ_FIRST(&finisher->held); held; held = next) {
		next = TAILQ_NEXT(held, link);
		if (held->waits)
			try_to_finish(finisher, held, finisher->waiting_bytes <= most);
	}
}

static void shelf_changed(void *finisher)
{
	retry_waiting(finisher, SIZE_MAX);
}

/* For a held sample, the queue has a bare header, with the sample as its @note. */
static void take_in_order(void *context, const struct perf_event_header *record, void *note)
{
	struct finisher *finisher = context;
	struct held *held = note;
	struct thread *thread;

	if (record->type != PERF_RECORD_SAMPLE) {
		machine_apply(&finisher->machine, record, note);
		return;
	}
	thread = machine_thread(&finisher->machine, held->partial.pid, held->partial.tid);
	range_map_copy(&held->mappings, &thread->space->mappings);
	held->waits = true;
	finisher->waiting_bytes += held->size;
	try_to_finish(finisher, held, true);
}

struct finisher *finisher_new(struct jobs *jobs, const struct event_list *events)
{
	struct finisher *finisher = xcalloc(1, sizeof(*finisher));

	finisher->events = events;
	finisher->all_have_copies = events->events[0]->attr.sample_type & PERF_SAMPLE_STACK_USER;
	finisher->queue = (struct order){ take_in_order, finisher };
	machine_init(&finisher->machine, &(struct symbol_options){});
	shelf_init(&finisher->shelf, jobs, shelf_changed, finisher);
	TAILQ_INIT(&finisher->held);
	return finisher;
}

void finisher_free(struct finisher *finisher)
{
	struct held *held;

	while ((held = TAILQ_FIRST(&finisher->held))) {
		TAILQ_REMOVE(&finisher->held, held, link);
		range_map_clear(&held->mappings);
		free(held);
	}
	order_free(&finisher->queue);
	shelf_free(&finisher->shelf);
	machine_free(&finisher->machine);
	free(finisher->output.data);
	free(finisher);
}

void finisher_note(struct finisher *finisher, const struct perf_event_header *record)
{
	const struct perfdata_comm *comm = (const void *)record;
	struct {
		struct perf_event_header header;
		__u32 pid, tid;
		char name[8];
	} nameless = { { PERF_RECORD_COMM, record->misc, sizeof(nameless) } };
	uint64_t time;

	if (record->type != PERF_RECORD_MMAP2 && record->type != PERF_RECORD_COMM &&
	    record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT)
		return;
	time = record_time(finisher->events->events[0], record);
	/* It tells that a thread exists.  Every name would be kept for good. */
	if (record->type == PERF_RECORD_COMM) {
		nameless.pid = comm->pid;
		nameless.tid = comm->tid;
		record = &nameless.header;
	}
	order_add(&finisher->queue, record, time, machine_mapped_dso(&finisher->machine, record));
}

bool finisher_wants(const struct finisher *finisher, const struct perf_event_header *record)
{
	return record->type == (finisher->all_have_copies ? PERF_RECORD_SAMPLE :
							    PMUTAP_RECORD_PARTIAL_SAMPLE);
}

void finisher_hold(struct finisher *finisher, const struct perf_event_header *record)
{
	static const struct perf_event_header stand_in = { PERF_RECORD_SAMPLE, 0, sizeof(stand_in) };
	struct held *held = xmalloc(sizeof(*held) + record->size);
	struct perf_event_header *copy = memcpy(held->record, record, record->size);
	const struct event *event;
	size_t limit;

	/* Which event it is of can be told only from a sample. */
	copy->type = PERF_RECORD_SAMPLE;
	event = event_of_record(finisher->events, copy);
	copy->type = record->type;
	*held = (struct held){ .pass = finisher->pass, .since = now_ns(), .size = record->size };
	if (!event || !partial_parse(&held->partial, &event->attr, copy)) {
		free(held);
		return;
	}
	limit = min(event->attr.sample_max_stack, MAX_FINISHED_DEPTH);
	held->room = limit - min(held->partial.depth, limit);
	TAILQ_INSERT_TAIL(&finisher->held, held, link);
	order_add(&finisher->queue, &stand_in, held->partial.time, held);
}

void finisher_end_pass(struct finisher *finisher)
{
	order_end_round(&finisher->queue);
	if (finisher->waiting_bytes > MAX_WAITING_BYTES)
		retry_waiting(finisher, MAX_WAITING_BYTES / 2);
	finisher->pass++;
}

struct bytes *finisher_output(struct finisher *finisher)
{
	return &finisher->output;
}

/* Whatever is older than the last round's newest record was drained in the pass after it, at most. */
bool finisher_end_round(struct finisher *finisher)
{
	const struct held *oldest = TAILQ_FIRST(&finisher->held);

	if (oldest && oldest->pass <= finisher->pass_of_last_round)
		return false;
	/* The pass that has just ended is one less. */
	finisher->pass_of_last_round = finisher->pass;
	return true;
}

bool finisher_flush(struct finisher *finisher)
{
	order_flush(&finisher->queue);
	return !TAILQ_EMPTY(&finisher->held);
}

void finisher_give_up(struct finisher *finisher)
{
	retry_waiting(finisher, 0);
}

void finisher_restart(struct finisher *finisher)
{
	struct machine *machine = &finisher->machine;

	machine_restart(machine);
	/* It has kept each thread's label and each file.  Tables on their way refer to the latter. */
	if (machine->labels.count + machine->dsos.dsos.count < MAX_REMEMBERED ||
	    finisher->shelf.nr_fetches)
		return;
	shelf_free(&finisher->shelf);
	machine_free(machine);
	machine_init(machine, &(struct symbol_options){});
}

const struct finished_counts *finisher_counts(const struct finisher *finisher)
{
	return &finisher->counts;
}
