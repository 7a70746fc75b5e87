/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COUNTER_ALLOCATOR_H
#define PMUTAP_COUNTER_ALLOCATOR_H

#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

/* Zeroed objects of one size, which the fork hook can get too. */
struct pmutap_allocator {
	size_t size;
	raw_spinlock_t lock;
	struct hlist_head spare;	/* lock */
	unsigned int nr_spare;		/* lock */
	struct work_struct refill;
};

/* With @atomic it does not sleep, and may be called with interrupts off. */
void *pmutap_alloc(struct pmutap_allocator *allocator, bool atomic);

/* Any context but an NMI or a switch.  Where it may sleep, kfree() does as well. */
void pmutap_free(struct pmutap_allocator *allocator, void *object);

void pmutap_allocator_init(struct pmutap_allocator *allocator, size_t size);
void pmutap_allocator_exit(struct pmutap_allocator *allocator);

#endif /* PMUTAP_COUNTER_ALLOCATOR_H */
