/* SPDX-License-Identifier: GPL-2.0-only */
/* Allocates zeroed objects of one size, even for the fork hook, which cannot sleep. */
#ifndef PMUTAP_COUNTER_ALLOCATOR_H
#define PMUTAP_COUNTER_ALLOCATOR_H

#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

struct pmutap_allocator {
	size_t size;
	raw_spinlock_t lock;
	struct hlist_head spare;	/* lock */
	unsigned int nr_spare;		/* lock */
	struct work_struct refill;
};

/* Near @cpu, unless that is -1.  With @atomic it does not sleep, and interrupts may be off. */
void *pmutap_alloc(struct pmutap_allocator *allocator, bool atomic, int cpu);

/*
 * May be called anywhere but in an NMI or a context switch.  A caller that can sleep
 * may use kfree() instead.
 */
void pmutap_free(struct pmutap_allocator *allocator, void *object);

void pmutap_allocator_init(struct pmutap_allocator *allocator, size_t size);
void pmutap_allocator_exit(struct pmutap_allocator *allocator);

#endif /* PMUTAP_COUNTER_ALLOCATOR_H */
