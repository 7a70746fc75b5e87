// SPDX-License-Identifier: GPL-2.0-only
#include <linux/jiffies.h>
#include <linux/kthread.h>
#include <linux/sched.h>

#include "ring/notify.h"

/* How far the worker may run ahead of its share at real-time priority. */
#define URGENT_CREDIT	(2 * NSEC_PER_MSEC)

/* The worker's time beyond its share, in nanoseconds, as of the other two. */
struct share {
	s64 debt;
	u64 runtime, jiffies;
};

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
static void choose_priority(struct share *share)
{
	/* The scheduler keeps both, so no reader waits for a clock to be read. */
	u64 runtime = READ_ONCE(current->se.sum_exec_runtime), now = get_jiffies_64();
	s64 earned = (now - share->jiffies) * (TICK_NSEC / 10);
	bool was_urgent = share->debt < URGENT_CREDIT;

	share->debt = clamp_t(s64, share->debt + (runtime - share->runtime) - earned, 0,
			      50 * URGENT_CREDIT);
	share->runtime = runtime;
	share->jiffies = now;
	if (was_urgent && share->debt >= URGENT_CREDIT)
		sched_set_normal(current, MIN_NICE);
	else if (!was_urgent && share->debt < URGENT_CREDIT)
		sched_set_fifo(current);
}

static int notify_worker(void *unused)
{
	struct share share = { .jiffies = get_jiffies_64() };

	sched_set_fifo(current);
	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		if (llist_empty(&notices)) {
			schedule();
		} else {
			__set_current_state(TASK_RUNNING);
			cond_resched();
		}
		pmutap_notify_flush();
		choose_priority(&share);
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
