// SPDX-License-Identifier: GPL-2.0-only
/*
 * A new task gets copies of its parent's counters.  The parent is current, so we
 * hold its context; the child has not run, so its lock is enough.  Nothing can
 * make a fork fail from here: what cannot be copied is counted.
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

/* Takes over @copy unless the child has such a counter already.  -ESRCH if @ctx has died. */
static int adopt(struct pmutap_context *ctx, struct pmutap_counter *copy,
		 const struct pmutap_event *leader)
{
	int err;

	if (ctx->dead)
		return -ESRCH;
	ctx->seen = true;
	if (!copy)
		return 0;

	err = pmutap_counter_admit(ctx, copy->event);
	if (!err)
		pmutap_counter_link(copy, ctx, leader ? pmutap_counter_find(ctx, leader) : NULL);
	return err;
}

/* Gives @child a context, and puts @copy in it if there is one. */
static int give(struct task_struct *child, struct pmutap_counter *copy,
		const struct pmutap_event *leader)
{
	int err;

	/* The child is visible already, so an open may have made one and a close dropped it. */
	do {
		struct pmutap_context *ctx = pmutap_context_get(child, true);

		if (!ctx)
			return -ENOMEM;
		raw_spin_lock(&ctx->lock);
		err = adopt(ctx, copy, leader);
		raw_spin_unlock(&ctx->lock);
		pmutap_context_put(ctx);
	} while (err == -ESRCH);
	return err;
}

/* The context is made last, so that a failure cannot leave an empty one behind. */
static bool copy_counter(struct pmutap_counter *from, struct task_struct *child)
{
	struct pmutap_counter *copy;
	int err;

	copy = pmutap_counter_create(from->event, from->meter.period, from->state == PMUTAP_ON, true);
	if (IS_ERR(copy))
		return false;
	copy->on_exec = from->on_exec;

	if (from->event->config.shared && !pmutap_shared_inherited(&from->meter, &copy->meter, child))
		err = -EAGAIN;
	else
		err = give(child, copy, from->leader == from ? NULL : from->leader->event);
	if (err)
		pmutap_counter_free(copy);
	return !err || err == -EEXIST;
}

static void copy_list(void *arg)
{
	struct birth *birth = arg;
	struct pmutap_context *parent = pmutap_current_context();
	struct pmutap_counter *group;

	if (!parent)
		return;
	hlist_for_each_entry(group, &parent->lists[birth->list], node) {
		bool copied = true;

		if (group->leader != group || !is_inherited(group->event, birth->child))
			continue;
		/* A member without its leader would count when the group does not. */
		pmutap_for_each_member(counter, group) {
			if (READ_ONCE(counter->event->closing))
				continue;
			copied = copied && copy_counter(counter, birth->child);
			if (!copied)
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
	/* An open that we miss below finds the child in the task list.  Pairs with attach.c. */
	smp_mb();
	pmutap_command_run(announce, &birth);

	/* One list at a time, to let interrupts in. */
	for (; birth.observed && birth.list <= nr_cpu_ids; birth.list++)
		pmutap_command_run(copy_list, &birth);
}
