// SPDX-License-Identifier: GPL-2.0-only
/*
 * Freeing a counter takes its group's lock, for which a hook cannot sleep.  So the
 * hooks only stop the counters and detach them from the task.  The exit worker does the
 * rest.
 */
#include <linux/sched/signal.h>
#include <linux/smp.h>

#include "counter/context.h"
#include "counter/count.h"
#include "counter/counter.h"
#include "cpu/command.h"
#include "encode/sideband.h"
#include "event/event.h"
#include "event/read_format.h"
#include "sched/schedule.h"
#include "sched/watch.h"
#include "task/exec_exit.h"
#include "task/exit_worker.h"
#include "task/link.h"
#include "task/sideband.h"
#include "unwind/code_map.h"

/**
 * struct departure - one exec or exit, taken in steps that each have interrupts off
 * @task: the task that is being renamed, if one is
 * @comm: its new name
 * @exec: the rename is part of an exec
 * @all: detach every counter, and not just those with remove_on_exec
 * @exiting: the task is exiting
 * @observed: the task has a context, so there is more to do
 * @list: the index of the context's list that the next step treats
 * @detached: the counters that have been detached so far
 */
struct departure {
	struct task_struct *task;
	const char *comm;
	bool exec, all, exiting;
	bool observed;
	unsigned int list;
	struct llist_head detached;
};

static void detach_counter(struct pmutap_counter *counter, struct departure *departure, u64 now)
{
	struct pmutap_event *event = counter->event;

	counter->read_pending = event->attr.inherit_stat && event->cpu >= 0 &&
				counter != event->origin && counter->state == PMUTAP_ON;
	counter->exit_epoch = atomic_read(&event->epoch);
	pmutap_counter_unlink(counter, now);
	counter->detached = true;
	kref_get(&event->ref);
	llist_add(&counter->detached_node, &departure->detached);
}

/* Members before their leaders, which spares them a moment of running alone. */
static void detach_list(struct hlist_head *list, struct departure *departure, u64 now)
{
	for (int leaders = false; leaders <= true; leaders++) {
		struct pmutap_counter *counter;
		struct hlist_node *next;

		hlist_for_each_entry_safe(counter, next, list, node)
			if ((counter->leader == counter) == leaders &&
			    (departure->all || counter->event->attr.remove_on_exec))
				detach_counter(counter, departure, now);
	}
}

static void enable_on_exec(struct hlist_head *list, u64 now)
{
	struct pmutap_counter *counter;

	hlist_for_each_entry(counter, list, node) {
		if (!counter->on_exec)
			continue;
		counter->on_exec = false;
		if (counter->state == PMUTAP_OFF)
			pmutap_counter_set_enabled(counter, true, now);
	}
}

static void treat_list(struct hlist_head *list, struct departure *departure)
{
	u64 now;

	if (hlist_empty(list))
		return;
	now = local_clock();
	if (departure->exec)
		enable_on_exec(list, now);
	detach_list(list, departure, now);
}

/* The counters that can run here go in the step that writes the record, so no sample parts them. */
static void treat_lists_here(struct pmutap_context *ctx, struct departure *departure)
{
	departure->observed = true;
	treat_list(&ctx->lists[0], departure);
	treat_list(&ctx->lists[1 + smp_processor_id()], departure);
}

/* Between steps, a close may have dropped the context and an open made another. */
static void treat_next_list(void *arg)
{
	struct departure *departure = arg;
	struct pmutap_context *ctx = pmutap_current_context();

	departure->observed = ctx && ctx->nr_counters;
	if (ctx)
		treat_list(&ctx->lists[departure->list], departure);
}

/* One list at a time, to let interrupts in. */
static void treat_all_lists(struct departure *departure)
{
	for (departure->list = 0; departure->observed && departure->list <= nr_cpu_ids;
	     departure->list++)
		pmutap_command_run(treat_next_list, departure);
}

/* A disable or a close that came since the counter was stopped has begun a new epoch. */
static void write_read(void *arg)
{
	struct pmutap_counter *counter = arg;
	u64 values[PMUTAP_MAX_SINGLE_VALUES + 1];

	if (!this_cpu_ptr(&pmutap_cpu)->own ||
	    counter->exit_epoch != atomic_read(&counter->event->epoch))
		return;
	pmutap_assert_ring_writer(counter->event);
	pmutap_write_read(&counter->event->encoder, &counter->tally, counter->ctx->task, values,
			  pmutap_counter_values(counter, values));
}

static void write_read_here(void *counter)
{
	pmutap_command_run(write_read, counter);
}

/* Interrupts are on again: a READ record has to be written by its ring's CPU. */
static void hand_to_worker(struct departure *departure)
{
	struct pmutap_counter *counter, *next;

	llist_for_each_entry_safe(counter, next, departure->detached.first, detached_node) {
		if (counter->read_pending)
			smp_call_function_single(counter->event->cpu, write_read_here, counter, 1);
		pmutap_exit_worker_add(counter, departure->exiting);
	}
}

/* The rename is our first sight of an exec.  The exec hook comes after the program is mapped. */
static void renamed(void *arg)
{
	struct departure *departure = arg;
	struct pmutap_context *ctx = pmutap_current_context();

	if (ctx && departure->exec)
		treat_lists_here(ctx, departure);
	pmutap_sideband_comm(departure->task, departure->comm, departure->exec);
}

void pmutap_on_rename(struct task_struct *task, const char *comm, bool exec)
{
	struct departure departure = { .task = task, .comm = comm, .exec = exec };

	if (exec)
		pmutap_code_map_exec();
	pmutap_command_run(renamed, &departure);
	treat_all_lists(&departure);
	hand_to_worker(&departure);
}

static void end_observation(void *departure)
{
	struct pmutap_context *ctx = pmutap_current_context();

	if (ctx) {
		pmutap_sideband_task_exit(true);
		treat_lists_here(ctx, departure);
	}
}

void pmutap_on_exec(bool gained_privilege)
{
	struct departure departure = { .all = true };

	if (!gained_privilege)
		return;
	pmutap_command_run(end_observation, &departure);
	treat_all_lists(&departure);
	hand_to_worker(&departure);
}

/* Only once it is empty: an open that saw no PF_EXITING may have come between two steps. */
static void drop_if_empty(void *arg)
{
	struct pmutap_context *ctx = pmutap_current_context();
	struct departure *departure = arg;

	departure->observed = ctx && ctx->nr_counters;
	if (ctx && !departure->observed)
		pmutap_context_drop(ctx);
}

static void exited(void *departure)
{
	struct pmutap_context *ctx = pmutap_current_context();

	pmutap_sideband_task_exit(false);
	if (!ctx)
		return;
	treat_lists_here(ctx, departure);
	drop_if_empty(departure);
}

void pmutap_on_exit(void)
{
	struct departure departure = { .all = true, .exiting = true };

	/* An open that we miss below sees PF_EXITING.  Pairs with pmutap_watch_task(). */
	smp_mb();
	pmutap_command_run(exited, &departure);
	while (departure.observed) {
		treat_all_lists(&departure);
		pmutap_command_run(drop_if_empty, &departure);
	}
	hand_to_worker(&departure);
}
