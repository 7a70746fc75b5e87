// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kthread.h>
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/time64.h>

#include "ring/notify.h"

/* How far the worker may run ahead of its share at real-time priority. */
#define URGENT_CREDIT	NSEC_PER_MSEC

static LLIST_HEAD(notices);	/* emptied under notices_mutex */
static struct mutex *notices_mutex;
static void (*deliver_notice)(struct pmutap_notice *notice);
static struct task_struct *notifier;

void pmutap_notify(struct pmutap_notice *notice)
{
	if (atomic_xchg(&notice->queued, 1))
		return;
	llist_add(&notice->node, &notices);
	wake_up_process(notifier);
}

void pmutap_notify_flush(void)
{
	struct pmutap_notice *notice, *next;

	mutex_lock(notices_mutex);
	llist_for_each_entry_safe(notice, next, llist_del_all(&notices), node) {
		/* Fully ordered, so the node has been read before it can be added again. */
		atomic_xchg(&notice->queued, 0);
		deliver_notice(notice);
	}
	mutex_unlock(notices_mutex);
}

/*
 * The worker does what perf does in an interrupt, so it has the priority of an interrupt's thread.
 * But any user can give it work without end.  While that takes more than a tenth of the time, it
 * takes its turn with ordinary tasks.
 */
static void choose_priority(s64 *debt, u64 idle, u64 busy)
{
	bool was_urgent = *debt < URGENT_CREDIT;

	*debt = clamp_t(s64, *debt - idle / 10, 0, 100 * URGENT_CREDIT) + busy;
	if (was_urgent && *debt >= URGENT_CREDIT)
		sched_set_normal(current, MIN_NICE);
	else if (!was_urgent && *debt < URGENT_CREDIT)
		sched_set_fifo(current);
}

static int notify_worker(void *unused)
{
	u64 began = local_clock(), ended = began, last_ended;
	s64 debt = 0;

	sched_set_fifo(current);
	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		if (llist_empty(&notices))
			schedule();
		__set_current_state(TASK_RUNNING);
		began = local_clock();
		pmutap_notify_flush();
		last_ended = ended;
		ended = local_clock();
		choose_priority(&debt, max_t(s64, began - last_ended, 0), max_t(s64, ended - began, 0));
		cond_resched();
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

/* It is unbound, so that a real-time task on the writer's CPU does not keep readers asleep. */
int pmutap_notify_init(void (*deliver)(struct pmutap_notice *notice), struct mutex *mutex)
{
	deliver_notice = deliver;
	notices_mutex = mutex;
	notifier = kthread_run(notify_worker, NULL, "pmutap_notify");
	return PTR_ERR_OR_ZERO(notifier);
}

void pmutap_notify_exit(void)
{
	kthread_stop(notifier);
}
