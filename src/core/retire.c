// SPDX-License-Identifier: GPL-2.0-only
/*
 * What exec and exit do to a task's counters.  A hook cannot take the events'
 * lock, so it only stops them; a reaper then folds them into their events.
 */
#include <linux/sched/signal.h>
#include <linux/smp.h>

#include "core/attach.h"
#include "core/context.h"
#include "core/counter.h"
#include "core/each.h"
#include "core/event.h"
#include "core/read.h"
#include "core/retire.h"
#include "core/schedule.h"
#include "core/track.h"
#include "core/values.h"
#include "record/sideband.h"

static LLIST_HEAD(retired_counters);

static void reap(struct work_struct *work)
{
	struct llist_node *list = llist_del_all(&retired_counters);
	struct pmutap_counter *counter, *next;

	llist_for_each_entry_safe(counter, next, list, retired_node) {
		struct pmutap_event *event = counter->event;

		if (pmutap_event_hung_up(event))
			wake_up_all(&event->stream.output.waiters);

		down_write(&pmutap_events_lock);
		pmutap_context_prune(counter->ctx);
		if (counter != event->origin) {
			pmutap_totals_add(&event->reaped, counter);
			pmutap_author_add(&event->reaped_author, &counter->author);
			raw_spin_lock_irq(&event->lock);
			list_del(&counter->event_node);
			raw_spin_unlock_irq(&event->lock);
			pmutap_counter_free(counter);
		}
		up_write(&pmutap_events_lock);

		pmutap_event_put(event);
		cond_resched();
	}
}

static DECLARE_WORK(reaper, reap);

struct farewell {
	struct task_struct *task;
	const char *comm;
	bool exec;
	struct llist_head retired;
};

/* Members before their leaders, which spares them a moment of running alone. */
static void retire_where(struct pmutap_context *ctx, struct farewell *farewell, bool all)
{
	u64 now = local_clock();

	for (unsigned int i = 0; i <= nr_cpu_ids; i++) {
		for (int leaders = false; leaders <= true; leaders++) {
			struct pmutap_counter *counter;
			struct hlist_node *next;

			hlist_for_each_entry_safe(counter, next, &ctx->lists[i], node) {
				if ((counter->leader == counter) != leaders ||
				    !(all || counter->event->attr.remove_on_exec))
					continue;
				pmutap_counter_unlink(counter, now);
				counter->retired = true;
				kref_get(&counter->event->ref);
				llist_add(&counter->retired_node, &farewell->retired);
			}
		}
	}
}

static void write_read(void *arg)
{
	struct pmutap_counter *counter = arg;
	u64 values[PMUTAP_MAX_SINGLE_VALUES + 1];

	if (this_cpu_ptr(&pmutap_cpu)->own)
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
		struct pmutap_event *event = counter->event;

		if (event->attr.inherit_stat && event->cpu >= 0 && counter != event->origin)
			smp_call_function_single(event->cpu, write_read_here, counter, 1);
		/* Pairs with pmutap_event_hung_up(). */
		atomic_dec_return_release(&event->nr_live);
		if (llist_add(&counter->retired_node, &retired_counters))
			queue_work(system_unbound_wq, &reaper);
	}
}

static void enable_on_exec(struct pmutap_context *ctx)
{
	struct pmutap_counter *counter;
	u64 now = local_clock();

	for (unsigned int i = 0; i <= nr_cpu_ids; i++) {
		hlist_for_each_entry(counter, &ctx->lists[i], node) {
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
}

/* This is where an exec begins for us: its own hook comes after the program is mapped. */
static void renamed(void *arg)
{
	struct farewell *farewell = arg;
	struct pmutap_context *ctx = pmutap_current_context();

	if (ctx && farewell->exec) {
		/* If the exec gains privilege, perf is about to free the task's kernel counters. */
		pmutap_for_each_on(counter, ctx, smp_processor_id())
			if (counter->event->config.shared)
				pmutap_counter_refresh(counter, local_clock());
		enable_on_exec(ctx);
		retire_where(ctx, farewell, false);
	}
	pmutap_track_comm(farewell->task, farewell->comm, farewell->exec);
}

void pmutap_on_rename(struct task_struct *task, const char *comm, bool exec)
{
	struct farewell farewell = { .task = task, .comm = comm, .exec = exec };

	pmutap_command_run(renamed, &farewell);
	hand_to_reaper(&farewell);
}

static void end_observation(void *farewell)
{
	struct pmutap_context *ctx = pmutap_current_context();

	if (ctx) {
		pmutap_track_death(true);
		retire_where(ctx, farewell, true);
	}
}

void pmutap_on_exec(bool gained_privilege)
{
	struct farewell farewell = {};

	if (!gained_privilege)
		return;
	pmutap_command_run(end_observation, &farewell);
	hand_to_reaper(&farewell);
}

static void exited(void *farewell)
{
	struct pmutap_context *ctx = pmutap_current_context();

	pmutap_track_death(false);
	if (!ctx)
		return;
	retire_where(ctx, farewell, true);
	pmutap_context_remove(ctx);
	pmutap_context_leave(this_cpu_ptr(&pmutap_cpu), ctx, local_clock());
}

void pmutap_on_exit(void)
{
	struct farewell farewell = {};

	/* An open that we miss below sees PF_EXITING.  Pairs with watch_task(). */
	smp_mb();
	pmutap_command_run(exited, &farewell);
	hand_to_reaper(&farewell);
}

void pmutap_retire_exit(void)
{
	flush_work(&reaper);
}
