/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The lock of a group of events.  An event shares it with all that were ever in a group
 * with it, and an event that stands alone has its own.
 *
 * Held for reading, it keeps the members as they are and their counters from being
 * freed.  Forks still add counters meanwhile, and exits still stop them.
 */
#ifndef PMUTAP_EVENT_GROUP_LOCK_H
#define PMUTAP_EVENT_GROUP_LOCK_H

#include <linux/kref.h>
#include <linux/rwsem.h>

struct pmutap_group_lock {
	struct rw_semaphore sem;
	struct kref ref;
};

/* A reference to @lock, or to a new lock if that is NULL.  Returns NULL if memory is short. */
struct pmutap_group_lock *pmutap_group_lock_get(struct pmutap_group_lock *lock);
/* Accepts NULL. */
void pmutap_group_lock_put(struct pmutap_group_lock *lock);

#endif /* PMUTAP_EVENT_GROUP_LOCK_H */
