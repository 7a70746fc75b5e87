// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tracepoint may use the kernel's allocator, except on PREEMPT_RT, where even
 * GFP_ATOMIC can sleep.  There a worker keeps some objects in stock.
 */
#include <linux/slab.h>

#include "counter/allocator.h"
#include "cpu/node.h"

#define STOCK	(256 + 32 * num_online_cpus())

static void add_spare(struct pmutap_allocator *allocator, struct hlist_node *object)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&allocator->lock, flags);
	hlist_add_head(object, &allocator->spare);
	allocator->nr_spare++;
	raw_spin_unlock_irqrestore(&allocator->lock, flags);
}

static void refill(struct work_struct *work)
{
	struct pmutap_allocator *allocator = container_of(work, struct pmutap_allocator, refill);

	while (READ_ONCE(allocator->nr_spare) < STOCK) {
		struct hlist_node *object = kzalloc(allocator->size, GFP_KERNEL);

		if (!object)
			return;
		add_spare(allocator, object);
	}
}

static void *take_spare(struct pmutap_allocator *allocator)
{
	struct hlist_node *object;
	unsigned long flags;

	raw_spin_lock_irqsave(&allocator->lock, flags);
	object = allocator->spare.first;
	if (object) {
		hlist_del_init(object);
		allocator->nr_spare--;
	}
	raw_spin_unlock_irqrestore(&allocator->lock, flags);
	return object;
}

void *pmutap_alloc(struct pmutap_allocator *allocator, bool atomic, int cpu)
{
	int node = pmutap_node_of(cpu);

	if (!atomic)
		return kzalloc_node(allocator->size, GFP_KERNEL_ACCOUNT, node);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return kzalloc_node(allocator->size, GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN, node);

	queue_work(system_highpri_wq, &allocator->refill);
	return take_spare(allocator);
}

void pmutap_free(struct pmutap_allocator *allocator, void *object)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		add_spare(allocator, memset(object, 0, allocator->size));
	else
		kfree(object);
}

void pmutap_allocator_init(struct pmutap_allocator *allocator, size_t size)
{
	allocator->size = size;
	raw_spin_lock_init(&allocator->lock);
	INIT_WORK(&allocator->refill, refill);
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		refill(&allocator->refill);
}

void pmutap_allocator_exit(struct pmutap_allocator *allocator)
{
	cancel_work_sync(&allocator->refill);
	while (allocator->nr_spare)
		kfree(take_spare(allocator));
}
