// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "event/group_lock.h"

struct pmutap_group_lock *pmutap_group_lock_get(struct pmutap_group_lock *lock)
{
	if (lock) {
		kref_get(&lock->ref);
		return lock;
	}
	lock = kmalloc(sizeof(*lock), GFP_KERNEL_ACCOUNT);
	if (lock) {
		init_rwsem(&lock->sem);
		kref_init(&lock->ref);
	}
	return lock;
}

static void free_group_lock(struct kref *ref)
{
	kfree(container_of(ref, struct pmutap_group_lock, ref));
}

void pmutap_group_lock_put(struct pmutap_group_lock *lock)
{
	if (lock)
		kref_put(&lock->ref, free_group_lock);
}
