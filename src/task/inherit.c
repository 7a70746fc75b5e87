// SPDX-License-Identifier: GPL-2.0-only
/*
 * The parent is current, so owning the CPU means owning its context.  The child has not
 * run yet, so its context's lock is enough to own that.  Nothing can make a fork fail
 * from here, so a counter that cannot be made is counted in the event's
 * inherit_failures.
 */
#include <linux/sched/signal.h>

#include "counter/context.h"
#include "counter/counter.h"
#include "cpu/command.h"
#include "event/event.h"
#include "sched/schedule.h"
#include "sched/watch.h"
#include "source/shared/shared.h"
#include "task/inherit.h"
#include "task/link.h"
#include "task/sideband.h"
#include "wall/off_cpu.h"

struct birth {
	struct task_struct *child;
	unsigned int list;
	bool observed;
};

static bool is_inherited(const struct pmutap_event *event, struct task_struct *child)
{
	const struct pmutap_attr *attr = &event->attr;

	if (same_thread_group(child, current))
		return attr->inherit || event->options.flags & PMUTAP_F_PROCESS;
	return attr->inherit && !attr->inherit_thread;
}

/* Takes over @counter unless the child has such a counter already.  -ESRCH if @ctx has died. */
static int adopt(struct pmutap_context *ctx, struct pmutap_counter *counter,
		 const struct pmutap_event *leader)
{
	int err;

	if (ctx->dead)
		return -ESRCH;
	ctx->seen = true;
	if (!counter)
		return 0;

	err = pmutap_counter_admit(ctx, counter->event);
	if (!err)
		pmutap_counter_link(counter, ctx, leader ? pmutap_counter_find(ctx, leader) : NULL);
	return err;
}

/* Gives @child a context, and puts @counter in it if there is one. */
static int give(struct task_struct *child, struct pmutap_counter *counter,
		const struct pmutap_event *leader)
{
	int err;

	/* The child is visible already, so an open may have made one and a close dropped it. */
	do {
		struct pmutap_context *ctx = pmutap_context_get(child, true);

		if (!ctx)
			return -ENOMEM;
		raw_spin_lock(&ctx->lock);
		err = adopt(ctx, counter, leader);
		raw_spin_unlock(&ctx->lock);
		pmutap_context_put(ctx);
	} while (err == -ESRCH);
	return err;
}

/* The context is made last, so that a failure cannot leave an empty one behind. */
static bool inherit_counter(struct pmutap_counter *from, struct task_struct *child)
{
	struct pmutap_counter *counter;
	int err;

	counter = pmutap_counter_create(from->event, from->meter.period, from->state == PMUTAP_ON,
					true);
	if (IS_ERR(counter))
		return false;
	counter->on_exec = from->on_exec;

	if (from->event->config.shared &&
	    !pmutap_shared_inherited(&from->meter, &counter->meter, child))
		err = -EAGAIN;
	else
		err = give(child, counter, from->leader == from ? NULL : from->leader->event);
	if (err)
		pmutap_counter_free(counter);
	return !err || err == -EEXIST;
}

static void inherit_list(void *arg)
{
	struct birth *birth = arg;
	struct pmutap_context *parent = pmutap_current_context();
	struct pmutap_counter *group;

	if (!parent)
		return;
	hlist_for_each_entry(group, &parent->lists[birth->list], node) {
		bool inherited = true;

		if (group->leader != group || !is_inherited(group->event, birth->child))
			continue;
		/* A member without its leader would count when the group does not. */
		pmutap_for_each_member(counter, group) {
			if (READ_ONCE(counter->event->closing))
				continue;
			inherited = inherited && inherit_counter(counter, birth->child);
			if (!inherited)
				atomic64_inc(&counter->event->inherit_failures);
		}
	}
}

static void announce(void *arg)
{
	struct birth *birth = arg;

	birth->observed = pmutap_current_context();
	pmutap_sideband_fork(birth->child);
	if (pmutap_watching_all() && give(birth->child, NULL, NULL))
		pmutap_off_cpu_missed_task();
}

void pmutap_inherit(struct task_struct *child)
{
	struct birth birth = { .child = child };

	pmutap_shared_fork(child);
	/* An open that we miss finds the child in the task list.  Pairs with sched/watch.c. */
	smp_mb();
	pmutap_command_run(announce, &birth);

	/* One list at a time, to let interrupts in. */
	for (; birth.observed && birth.list <= nr_cpu_ids; birth.list++)
		pmutap_command_run(inherit_list, &birth);
}
