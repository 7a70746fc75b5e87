// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "counter/context.h"
#include "sched/schedule.h"
#include "source/shared/shared.h"
#include "task/attach.h"
#include "task/link.h"

/* What a pass over threads has found. */
enum pass {
	PASS_COMPLETE,
	PASS_SAW_DEATH,
	PASS_SAW_NEW,
};

#define MAX_DEATH_PASSES	16

static unsigned int nr_watching_all;	/* its writers take turns */

static void drop_context(void *arg)
{
	struct pmutap_context *ctx = arg;

	if (ctx->dead || ctx->nr_counters)
		return;
	if (READ_ONCE(nr_watching_all) && ctx->seen && !(ctx->task->flags & PF_EXITING))
		return;
	/* Dead first: once it has left the CPU, anyone may hold it. */
	pmutap_context_remove(ctx);
	if (ctx->cpu >= 0)
		pmutap_context_leave(this_cpu_ptr(&pmutap_cpu), ctx, local_clock());
}

void pmutap_context_prune(struct pmutap_context *ctx)
{
	if (ctx->task && !READ_ONCE(ctx->dead))
		pmutap_context_call(ctx, drop_context, ctx);
}

static void synchronise(void *unused)
{
	pmutap_current_context();
}

static void mark_seen(void *ctx)
{
	((struct pmutap_context *)ctx)->seen = true;
}

/* Returns a reference to a context that the hooks are sure to keep up to date. */
static struct pmutap_context *watch_task(struct task_struct *task)
{
	struct pmutap_context *ctx = pmutap_context_get(task, false);

	if (!ctx)
		return ERR_PTR(-ENOMEM);

	/*
	 * Either the task's next hook finds the context, or we see here what it
	 * was doing.  Pairs with the barriers in the exit hook and the scheduler.
	 */
	smp_mb();
	if (READ_ONCE(task->flags) & PF_EXITING) {
		pmutap_context_prune(ctx);
		pmutap_context_put(ctx);
		return ERR_PTR(-ESRCH);
	}
	if (READ_ONCE(ctx->seen))
		return ctx;

	/* If it has left that CPU by then, it has been through the switch hook. */
	if (READ_ONCE(task->on_rq) || READ_ONCE(task->on_cpu)) {
		cpus_read_lock();
		pmutap_command_call(task_cpu(task), synchronise, NULL);
		cpus_read_unlock();
	}
	pmutap_context_call(ctx, mark_seen, ctx);
	return ctx;
}

struct installation {
	struct pmutap_counter *counter;
	struct pmutap_context *ctx;
	int err;
};

static void install(void *arg)
{
	struct installation *in = arg;
	struct pmutap_event *event = in->counter->event;
	struct pmutap_counter *leader = NULL;

	in->err = pmutap_counter_admit(in->ctx, event);
	if (in->err)
		return;
	if (event->leader != event) {
		leader = pmutap_counter_find(in->ctx, event->leader);
		if (!leader)
			in->err = -ECHILD;
	}
	if (!in->err)
		pmutap_counter_link(in->counter, in->ctx, leader);
}

static int attach_context(struct pmutap_event *event, struct pmutap_context *ctx, u64 period)
{
	struct installation in = { .ctx = ctx };

	if (event->config.shared) {
		in.err = pmutap_shared_attach(event->config.shared, ctx->task, period);
		if (in.err)
			return in.err;
	}
	in.counter = pmutap_counter_alloc(event, period, !event->attr.disabled, false);
	if (IS_ERR(in.counter))
		return PTR_ERR(in.counter);
	if (!(event->options.flags & PMUTAP_F_PROCESS)) {
		event->origin = in.counter;
		in.counter->tally.stream_id = event->encoder.id;
	}

	pmutap_context_call(ctx, install, &in);
	if (in.err) {
		event->origin = NULL;
		pmutap_counter_free(in.counter);
	}
	return in.err;
}

static int attach_task(struct pmutap_event *event, struct task_struct *task, u64 period)
{
	int err;

	/* While the context is empty, the close of another event may drop it. */
	do {
		struct pmutap_context *ctx = watch_task(task);

		if (IS_ERR(ctx))
			return PTR_ERR(ctx);
		err = attach_context(event, ctx, period);
		if (err)
			pmutap_context_prune(ctx);
		pmutap_context_put(ctx);
	} while (err == -ESRCH && !fatal_signal_pending(current));
	return err;
}

static unsigned int list_threads(struct task_struct *process, struct task_struct **list,
				 unsigned int room)
{
	struct task_struct *leader, *thread;
	unsigned int nr = 0;

	rcu_read_lock();
	if (process) {
		for_each_thread(process, thread)
			if (!(thread->flags & PF_EXITING) && nr++ < room)
				list[nr - 1] = get_task_struct(thread);
	} else {
		for_each_process_thread(leader, thread)
			if (!(thread->flags & PF_EXITING) && nr++ < room)
				list[nr - 1] = get_task_struct(thread);
	}
	rcu_read_unlock();
	return nr;
}

static void release_threads(struct task_struct **list)
{
	for (struct task_struct **thread = list; *thread; thread++)
		put_task_struct(*thread);
	kvfree(list);
}

/* The living threads of @process, or of the machine if that is NULL; referenced, and then NULL. */
static struct task_struct **collect_threads(struct task_struct *process)
{
	for (;;) {
		unsigned int room = 2 * list_threads(process, NULL, 0) + 1;
		struct task_struct **list = kvcalloc(room + 1, sizeof(*list), GFP_KERNEL);

		if (!list || list_threads(process, list, room) <= room)
			return list;
		release_threads(list);
	}
}

/*
 * Gives @event a counter on each thread of its process.  Returns an error, or
 * whether another pass is needed: a thread that got a counter only now, or that
 * died first, may have made one that got none.
 */
static int pass_over_threads(struct pmutap_event *event, u64 period)
{
	struct task_struct **list = collect_threads(event->task);
	int ret = PASS_COMPLETE;

	if (!list)
		return -ENOMEM;
	for (struct task_struct **thread = list; *thread && ret >= 0; thread++) {
		int err = attach_task(event, *thread, period);

		if (!err)
			ret = PASS_SAW_NEW;
		else if (err == -ESRCH)
			ret = ret ?: PASS_SAW_DEATH;
		else if (err != -EEXIST && err != -ECHILD)
			ret = err;
		cond_resched();
	}
	release_threads(list);
	return ret >= 0 && fatal_signal_pending(current) ? -EINTR : ret;
}

static int cover_threads(struct pmutap_event *event, u64 period)
{
	unsigned int deaths = 0;
	int ret;

	/* Threads die during every pass of a busy process, so that alone must not keep us here. */
	do {
		ret = pass_over_threads(event, period);
	} while (ret == PASS_SAW_NEW || (ret == PASS_SAW_DEATH && ++deaths < MAX_DEATH_PASSES));
	return min(ret, 0);
}

int pmutap_attach(struct pmutap_event *event, u64 period)
{
	int err;

	if (!event->task)
		return attach_context(event, per_cpu(pmutap_cpu_context, event->cpu), period);
	if (event->options.flags & PMUTAP_F_PROCESS)
		return cover_threads(event, period) ?: list_empty(&event->counters) ? -ESRCH : 0;

	/* The leader has gone from a task that lives on: an exec has removed it. */
	err = attach_task(event, event->task, period);
	return err == -ECHILD ? -ENODEV : err;
}

bool pmutap_watching_all(void)
{
	return READ_ONCE(nr_watching_all);
}

/* Until it has been seen, its context may be dropped like any that is empty. */
static int watch_thread(struct task_struct *thread)
{
	bool dropped;

	do {
		struct pmutap_context *ctx = watch_task(thread);

		if (IS_ERR(ctx))
			return PTR_ERR(ctx) == -ESRCH ? 0 : PTR_ERR(ctx);
		dropped = READ_ONCE(ctx->dead);
		pmutap_context_put(ctx);
	} while (dropped);
	return 0;
}

/* One pass is enough, since the fork hook watches every new thread. */
static int watch_every_thread(void)
{
	struct task_struct **list = collect_threads(NULL);
	int err = 0;

	if (!list)
		return -ENOMEM;
	for (struct task_struct **thread = list; *thread && !err; thread++) {
		err = watch_thread(*thread);
		cond_resched();
	}
	release_threads(list);
	return err;
}

int pmutap_watch_all(void)
{
	int err = 0;

	WRITE_ONCE(nr_watching_all, nr_watching_all + 1);
	/* A new task is in the task list before the fork hook reads that.  Pairs with its barrier. */
	smp_mb();
	if (nr_watching_all == 1) {
		/* Waits for any drop_context() that has not seen it. */
		kick_all_cpus_sync();
		err = watch_every_thread();
	}
	if (err)
		pmutap_unwatch_all();
	return err;
}

void pmutap_unwatch_all(void)
{
	WRITE_ONCE(nr_watching_all, nr_watching_all - 1);
	if (nr_watching_all)
		return;

	/* Waits for the fork hooks that have not seen that, whose interrupts are off. */
	kick_all_cpus_sync();
	while (pmutap_contexts_visit(pmutap_context_prune))
		msleep(20);
}
