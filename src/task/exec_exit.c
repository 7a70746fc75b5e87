// SPDX-License-Identifier: GPL-2.0-only
/*
 * What exec and exit do to a task's counters.  A hook cannot take a group's
 * lock, so it only stops them, and hands them to reap.c.
 */
#include <linux/sched/signal.h>
#include <linux/smp.h>

#include "control/read.h"
#include "counter/context.h"
#include "counter/count.h"
#include "encode/sideband.h"
#include "sched/schedule.h"
#include "task/exec_exit.h"
#include "task/exit_worker.h"
#include "task/link.h"
#include "task/sideband.h"

/**
 * struct farewell - one exec or exit, taken in steps that each have interrupts off
 * @task: who is renamed
 * @comm: to what
 * @exec: by an exec
 * @all: every counter goes, and not just those that asked to
 * @exiting: the task goes too
 * @observed: it has a context, so there is more to do
 * @list: of that context, for the next step
 * @retired: the counters that went
 */
struct farewell {
	struct task_struct *task;
	const char *comm;
	bool exec, all, exiting;
	bool observed;
	unsigned int list;
	struct llist_head retired;
};

static void retire_counter(struct pmutap_counter *counter, struct farewell *farewell, u64 now)
{
	struct pmutap_event *event = counter->event;

	counter->owes_read = event->attr.inherit_stat && event->cpu >= 0 &&
			     counter != event->origin && counter->state == PMUTAP_ON;
	counter->exit_epoch = atomic_read(&event->epoch);
	pmutap_counter_unlink(counter, now);
	counter->retired = true;
	kref_get(&event->ref);
	llist_add(&counter->retired_node, &farewell->retired);
}

/* Members before their leaders, which spares them a moment of running alone. */
static void retire_list(struct hlist_head *list, struct farewell *farewell, u64 now)
{
	for (int leaders = false; leaders <= true; leaders++) {
		struct pmutap_counter *counter;
		struct hlist_node *next;

		hlist_for_each_entry_safe(counter, next, list, node)
			if ((counter->leader == counter) == leaders &&
			    (farewell->all || counter->event->attr.remove_on_exec))
				retire_counter(counter, farewell, now);
	}
}

static void enable_on_exec(struct hlist_head *list, u64 now)
{
	struct pmutap_counter *counter;

	hlist_for_each_entry(counter, list, node) {
		if (!counter->on_exec)
			continue;
		counter->on_exec = false;
		if (counter->state != PMUTAP_OFF)
			continue;
		pmutap_group_pause(counter->leader, now);
		pmutap_counter_set_enabled(counter, true);
		pmutap_group_resume(counter->leader, now);
	}
}

static void treat_list(struct hlist_head *list, struct farewell *farewell)
{
	u64 now;

	if (hlist_empty(list))
		return;
	now = local_clock();
	if (farewell->exec)
		enable_on_exec(list, now);
	retire_list(list, farewell, now);
}

/* The counters that can run here go in the step that writes the record, so no sample parts them. */
static void treat_lists_here(struct pmutap_context *ctx, struct farewell *farewell)
{
	farewell->observed = true;
	treat_list(&ctx->lists[0], farewell);
	treat_list(&ctx->lists[1 + smp_processor_id()], farewell);
}

/* Between steps, a close may have dropped the context and an open made another. */
static void treat_next_list(void *arg)
{
	struct farewell *farewell = arg;
	struct pmutap_context *ctx = pmutap_current_context();

	farewell->observed = ctx && ctx->nr_counters;
	if (ctx)
		treat_list(&ctx->lists[farewell->list], farewell);
}

/* One list at a time, to let interrupts in. */
static void treat_all_lists(struct farewell *farewell)
{
	for (farewell->list = 0; farewell->observed && farewell->list <= nr_cpu_ids; farewell->list++)
		pmutap_command_run(treat_next_list, farewell);
}

/* A disable or a close that came since the counter was stopped has begun a new epoch. */
static void write_read(void *arg)
{
	struct pmutap_counter *counter = arg;
	u64 values[PMUTAP_MAX_SINGLE_VALUES + 1];

	if (this_cpu_ptr(&pmutap_cpu)->own &&
	    counter->exit_epoch == atomic_read(&counter->event->epoch))
		pmutap_write_read(&counter->event->stream, &counter->author, counter->ctx->task,
				  values, pmutap_counter_values(counter, values));
}

static void write_read_here(void *counter)
{
	pmutap_command_run(write_read, counter);
}

/* Interrupts are on again: a READ record has to be written by its ring's CPU. */
static void hand_to_reaper(struct farewell *farewell)
{
	struct pmutap_counter *counter, *next;

	llist_for_each_entry_safe(counter, next, farewell->retired.first, retired_node) {
		if (counter->owes_read)
			smp_call_function_single(counter->event->cpu, write_read_here, counter, 1);
		pmutap_reap_later(counter, farewell->exiting);
	}
}

/* This is where an exec begins for us: its own hook comes after the program is mapped. */
static void renamed(void *arg)
{
	struct farewell *farewell = arg;
	struct pmutap_context *ctx = pmutap_current_context();

	if (ctx && farewell->exec)
		treat_lists_here(ctx, farewell);
	pmutap_track_comm(farewell->task, farewell->comm, farewell->exec);
}

void pmutap_on_rename(struct task_struct *task, const char *comm, bool exec)
{
	struct farewell farewell = { .task = task, .comm = comm, .exec = exec };

	pmutap_command_run(renamed, &farewell);
	treat_all_lists(&farewell);
	hand_to_reaper(&farewell);
}

static void end_observation(void *farewell)
{
	struct pmutap_context *ctx = pmutap_current_context();

	if (ctx) {
		pmutap_track_death(true);
		treat_lists_here(ctx, farewell);
	}
}

void pmutap_on_exec(bool gained_privilege)
{
	struct farewell farewell = { .all = true };

	if (!gained_privilege)
		return;
	pmutap_command_run(end_observation, &farewell);
	treat_all_lists(&farewell);
	hand_to_reaper(&farewell);
}

/* Only once it is empty: an open that saw no PF_EXITING may have come between two steps. */
static void drop_if_empty(void *arg)
{
	struct pmutap_context *ctx = pmutap_current_context();
	struct farewell *farewell = arg;

	farewell->observed = ctx && ctx->nr_counters;
	if (!ctx || farewell->observed)
		return;
	pmutap_context_remove(ctx);
	pmutap_context_leave(this_cpu_ptr(&pmutap_cpu), ctx, local_clock());
}

static void exited(void *farewell)
{
	struct pmutap_context *ctx = pmutap_current_context();

	pmutap_track_death(false);
	if (!ctx)
		return;
	treat_lists_here(ctx, farewell);
	drop_if_empty(farewell);
}

void pmutap_on_exit(void)
{
	struct farewell farewell = { .all = true, .exiting = true };

	/* An open that we miss below sees PF_EXITING.  Pairs with watch_task(). */
	smp_mb();
	pmutap_command_run(exited, &farewell);
	while (farewell.observed) {
		treat_all_lists(&farewell);
		pmutap_command_run(drop_if_empty, &farewell);
	}
	hand_to_reaper(&farewell);
}
