// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "counter/context.h"
#include "counter/context_call.h"
#include "counter/counter.h"
#include "event/event.h"
#include "sched/thread_list.h"
#include "sched/watch.h"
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
	in.counter = pmutap_counter_create(event, period, !event->attr.disabled, false);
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
		struct pmutap_context *ctx = pmutap_watch_task(task);

		if (IS_ERR(ctx))
			return PTR_ERR(ctx);
		err = attach_context(event, ctx, period);
		if (err)
			pmutap_context_prune(ctx);
		pmutap_context_put(ctx);
	} while (err == -ESRCH && !fatal_signal_pending(current));
	return err;
}

/*
 * Gives @event a counter on each thread of its process.  Returns an error, or
 * whether another pass is needed: a thread that got a counter only now, or that
 * died first, may have made one that got none.
 */
static int pass_over_threads(struct pmutap_event *event, u64 period)
{
	struct task_struct **list = pmutap_threads_collect(event->task);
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
	pmutap_threads_release(list);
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
