/* SPDX-License-Identifier: GPL-2.0-only */
/* The notify worker: the thread that wakes readers, for writers that may not. */
#ifndef PMUTAP_RING_NOTIFY_H
#define PMUTAP_RING_NOTIFY_H

#include <linux/atomic.h>
#include <linux/llist.h>
#include <linux/mutex.h>

/* One ring's place in the worker's queue.  It starts zeroed. */
struct pmutap_notice {
	atomic_t queued;
	struct llist_node node;
};

/* Queues @notice, unless it is queued already.  Anywhere that a task may be woken. */
void pmutap_notify(struct pmutap_notice *notice);
/* Returns when every notice that was queued before has been delivered.  May sleep. */
void pmutap_notify_flush(void);

/* Notices are given to @deliver, under @mutex. */
int pmutap_notify_init(void (*deliver)(struct pmutap_notice *notice), struct mutex *mutex);
void pmutap_notify_exit(void);

#endif /* PMUTAP_RING_NOTIFY_H */
