// SPDX-License-Identifier: GPL-2.0-only
/* The reaper adds the counters that an exit or an exec has stopped to their events, and frees them. */
#include "control/lifetime.h"
#include "control/read.h"
#include "counter/count.h"
#include "task/attach.h"
#include "task/exit_worker.h"
#include "task/link.h"

#define LONGEST_VIGIL_PAUSE	(HZ / 10)

static struct workqueue_struct *reap_wq;
static LLIST_HEAD(retired_counters);
/* Events' last counters, whose tasks have yet to finish exiting. */
static LLIST_HEAD(dying_counters);
static unsigned long vigil_pause;

static void keep_vigil(struct work_struct *work);
static DECLARE_DELAYED_WORK(vigil, keep_vigil);

/*
 * After the exit hook a task still closes its files, which can sleep, and only
 * then tells its parent.  A hang-up before that would have a client spin in poll().
 */
static bool is_ending(const struct pmutap_event *event)
{
	lockdep_assert_held(&event->lock);
	return event->dying && !READ_ONCE(event->dying->ctx->task->exit_state);
}

bool pmutap_event_has_ended(struct pmutap_event *event)
{
	bool ending;

	if (!pmutap_event_hung_up(event))
		return false;
	raw_spin_lock_irq(&event->lock);
	ending = is_ending(event);
	raw_spin_unlock_irq(&event->lock);
	return !ending;
}

/* Returns false if its event still needs it, to tell when its task has gone. */
static bool may_reap(struct pmutap_counter *counter)
{
	struct pmutap_event *event = counter->event;
	bool needed;

	raw_spin_lock_irq(&event->lock);
	needed = event->dying == counter && is_ending(event) && !READ_ONCE(event->closing);
	if (!needed && event->dying == counter)
		event->dying = NULL;
	raw_spin_unlock_irq(&event->lock);
	return !needed;
}

static void fold_in(struct pmutap_counter *counter)
{
	struct pmutap_event *event = counter->event;

	lockdep_assert_held_write(&event->group->sem);
	pmutap_context_prune(counter->ctx);
	if (counter == event->origin)
		return;
	pmutap_totals_add(&event->reaped, counter);
	pmutap_author_add(&event->reaped_author, &counter->author);
	raw_spin_lock_irq(&event->lock);
	list_del(&counter->event_node);
	raw_spin_unlock_irq(&event->lock);
	pmutap_counter_free(counter);
}

/* The work holds a reference to the event, and so does each counter. */
static void reap_busy_event(struct work_struct *work)
{
	struct pmutap_event *event = container_of(work, struct pmutap_event, reaper);
	struct pmutap_counter *counter, *next;

	down_write(&event->group->sem);
	llist_for_each_entry_safe(counter, next, llist_del_all(&event->unreaped), retired_node) {
		fold_in(counter);
		pmutap_event_put(event);
		cond_resched();
	}
	up_write(&event->group->sem);
	pmutap_event_put(event);
}

/* An event whose lock is taken gets a worker of its own, so that the others do not wait. */
static void reap_one(struct pmutap_counter *counter)
{
	struct pmutap_event *event = counter->event;

	if (pmutap_event_has_ended(event))
		wake_up_all(&event->stream.output.waiters);

	if (down_write_trylock(&event->group->sem)) {
		fold_in(counter);
		up_write(&event->group->sem);
	} else {
		kref_get(&event->ref);
		llist_add(&counter->retired_node, &event->unreaped);
		if (queue_work(reap_wq, &event->reaper))
			return;
	}
	pmutap_event_put(event);
}

/* Returns whether any was left among the dying. */
static bool reap_list(struct llist_head *head)
{
	struct llist_node *list = llist_del_all(head);
	struct pmutap_counter *counter, *next;
	bool left = false;

	llist_for_each_entry_safe(counter, next, list, retired_node) {
		if (may_reap(counter)) {
			reap_one(counter);
		} else {
			llist_add(&counter->retired_node, &dying_counters);
			left = true;
		}
		cond_resched();
	}
	return left;
}

/* No hook sees the end of an exit.  One that takes long is looked at less and less often. */
static void keep_vigil(struct work_struct *work)
{
	unsigned long pause = min_t(unsigned long, 2 * READ_ONCE(vigil_pause), LONGEST_VIGIL_PAUSE);

	WRITE_ONCE(vigil_pause, pause);
	if (reap_list(&dying_counters))
		queue_delayed_work(reap_wq, &vigil, pause);
}

static void reap(struct work_struct *work)
{
	if (!reap_list(&retired_counters))
		return;
	WRITE_ONCE(vigil_pause, 1);
	mod_delayed_work(reap_wq, &vigil, 1);
}

static DECLARE_WORK(reaper, reap);

void pmutap_reap_later(struct pmutap_counter *counter, bool exiting)
{
	struct pmutap_event *event = counter->event;
	unsigned long flags;

	raw_spin_lock_irqsave(&event->lock, flags);
	if (!event->reaper.func)
		INIT_WORK(&event->reaper, reap_busy_event);
	/* Pairs with pmutap_event_hung_up(). */
	if (!atomic_dec_return_release(&event->nr_live) && exiting)
		event->dying = counter;
	raw_spin_unlock_irqrestore(&event->lock, flags);

	if (llist_add(&counter->retired_node, &retired_counters))
		queue_work(reap_wq, &reaper);
}

int pmutap_reap_init(void)
{
	reap_wq = alloc_workqueue("pmutap_reap", WQ_UNBOUND, 0);
	return reap_wq ? 0 : -ENOMEM;
}

/* Every event is closed, so no counter is kept for another vigil. */
void pmutap_reap_flush(void)
{
	flush_work(&reaper);
	cancel_delayed_work_sync(&vigil);
	WARN_ON(reap_list(&dying_counters));
	flush_workqueue(reap_wq);
}

void pmutap_reap_exit(void)
{
	destroy_workqueue(reap_wq);
}
