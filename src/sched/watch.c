// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>
#include <linux/delay.h>

#include "counter/context.h"
#include "counter/context_call.h"
#include "cpu/command.h"
#include "sched/schedule.h"
#include "sched/thread_list.h"
#include "sched/watch.h"

static unsigned int nr_watching_all;	/* its writers take turns */

void pmutap_context_drop(struct pmutap_context *ctx)
{
	/* It is marked dead first, since anyone may become its owner once it has left the CPU. */
	pmutap_context_remove(ctx);
	if (ctx->cpu >= 0)
		pmutap_context_leave(this_cpu_ptr(&pmutap_cpu), ctx, local_clock());
}

static void drop_context(void *arg)
{
	struct pmutap_context *ctx = arg;

	if (ctx->dead || ctx->nr_counters)
		return;
	if (READ_ONCE(nr_watching_all) && ctx->seen && !(ctx->task->flags & PF_EXITING))
		return;
	pmutap_context_drop(ctx);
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

struct pmutap_context *pmutap_watch_task(struct task_struct *task)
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

bool pmutap_watching_all(void)
{
	return READ_ONCE(nr_watching_all);
}

/* Until it has been seen, its context may be dropped like any that is empty. */
static int watch_thread(struct task_struct *thread)
{
	bool dropped;

	do {
		struct pmutap_context *ctx = pmutap_watch_task(thread);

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
	struct task_struct **list = pmutap_threads_collect(NULL);
	int err = 0;

	if (!list)
		return -ENOMEM;
	for (struct task_struct **thread = list; *thread && !err; thread++) {
		err = watch_thread(*thread);
		cond_resched();
	}
	pmutap_threads_release(list);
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
