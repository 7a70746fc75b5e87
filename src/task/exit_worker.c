// SPDX-License-Identifier: GPL-2.0-only
#include "counter/count.h"
#include "counter/counter.h"
#include "event/event.h"
#include "sched/watch.h"
#include "task/exit_worker.h"

#define MAX_RECHECK_DELAY	(HZ / 10)

static struct workqueue_struct *exit_wq;
static LLIST_HEAD(detached_counters);
/* Events' last counters, whose tasks have yet to finish exiting. */
static LLIST_HEAD(dying_counters);
static unsigned long recheck_delay;

static void recheck_dying(struct work_struct *work);
static DECLARE_DELAYED_WORK(recheck_work, recheck_dying);

/*
 * After the exit hook a task still closes its files, which can sleep, and only
 * then tells its parent.  A hang-up before that would have a client spin in poll().
 */
static bool is_ending(const struct pmutap_event *event)
{
	lockdep_assert_held(&event->lock);
	return event->exited.last && !READ_ONCE(event->exited.last->ctx->task->exit_state);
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
static bool may_collect(struct pmutap_counter *counter)
{
	struct pmutap_event *event = counter->event;
	bool needed;

	raw_spin_lock_irq(&event->lock);
	needed = event->exited.last == counter && is_ending(event) && !READ_ONCE(event->closing);
	if (!needed && event->exited.last == counter)
		event->exited.last = NULL;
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
	pmutap_totals_add(&event->exited.totals, counter);
	pmutap_tally_add(&event->exited.tally, &counter->tally);
	raw_spin_lock_irq(&event->lock);
	list_del(&counter->event_node);
	raw_spin_unlock_irq(&event->lock);
	pmutap_counter_free(counter);
}

/* The work holds a reference to the event, and so does each counter. */
static void collect_busy_event(struct work_struct *work)
{
	struct pmutap_event *event = container_of(work, struct pmutap_event, exited.work);
	struct pmutap_counter *counter, *next;

	down_write(&event->group->sem);
	llist_for_each_entry_safe(counter, next, llist_del_all(&event->exited.queue),
				  detached_node) {
		fold_in(counter);
		pmutap_event_put(event);
		cond_resched();
	}
	up_write(&event->group->sem);
	pmutap_event_put(event);
}

/* An event whose lock is taken gets a worker of its own, so that the others do not wait. */
static void collect_one(struct pmutap_counter *counter)
{
	struct pmutap_event *event = counter->event;

	if (pmutap_event_has_ended(event))
		wake_up_all(&event->waiters);

	if (down_write_trylock(&event->group->sem)) {
		fold_in(counter);
		up_write(&event->group->sem);
	} else {
		kref_get(&event->ref);
		llist_add(&counter->detached_node, &event->exited.queue);
		if (queue_work(exit_wq, &event->exited.work))
			return;
	}
	pmutap_event_put(event);
}

/* Returns whether any was left among the dying. */
static bool collect_list(struct llist_head *head)
{
	struct llist_node *list = llist_del_all(head);
	struct pmutap_counter *counter, *next;
	bool left = false;

	llist_for_each_entry_safe(counter, next, list, detached_node) {
		if (may_collect(counter)) {
			collect_one(counter);
		} else {
			llist_add(&counter->detached_node, &dying_counters);
			left = true;
		}
		cond_resched();
	}
	return left;
}

/* No hook sees the end of an exit.  One that takes long is looked at less and less often. */
static void recheck_dying(struct work_struct *work)
{
	unsigned long pause = min_t(unsigned long, 2 * READ_ONCE(recheck_delay), MAX_RECHECK_DELAY);

	WRITE_ONCE(recheck_delay, pause);
	if (collect_list(&dying_counters))
		queue_delayed_work(exit_wq, &recheck_work, pause);
}

static void collect_detached(struct work_struct *work)
{
	if (!collect_list(&detached_counters))
		return;
	WRITE_ONCE(recheck_delay, 1);
	mod_delayed_work(exit_wq, &recheck_work, 1);
}

static DECLARE_WORK(exit_work, collect_detached);

void pmutap_exit_worker_add(struct pmutap_counter *counter, bool exiting)
{
	struct pmutap_event *event = counter->event;
	unsigned long flags;

	raw_spin_lock_irqsave(&event->lock, flags);
	if (!event->exited.work.func)
		INIT_WORK(&event->exited.work, collect_busy_event);
	/* Pairs with pmutap_event_hung_up(). */
	if (!atomic_dec_return_release(&event->nr_live) && exiting)
		event->exited.last = counter;
	raw_spin_unlock_irqrestore(&event->lock, flags);

	if (llist_add(&counter->detached_node, &detached_counters))
		queue_work(exit_wq, &exit_work);
}

int pmutap_exit_worker_init(void)
{
	exit_wq = alloc_workqueue("pmutap_reap", WQ_UNBOUND, 0);
	return exit_wq ? 0 : -ENOMEM;
}

/* Every event is closed, so no counter is kept back for another check. */
void pmutap_exit_worker_flush(void)
{
	flush_work(&exit_work);
	cancel_delayed_work_sync(&recheck_work);
	WARN_ON(collect_list(&dying_counters));
	flush_workqueue(exit_wq);
}

void pmutap_exit_worker_exit(void)
{
	destroy_workqueue(exit_wq);
}
