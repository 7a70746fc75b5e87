// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tracepoint may use the allocator, except on PREEMPT_RT, where even
 * GFP_ATOMIC can sleep.  There a worker keeps some objects in stock.
 */
#include <linux/slab.h>

#include "counter/allocator.h"

#define STOCK	(256 + 32 * num_online_cpus())

static void add_spare(struct pmutap_pool *pool, struct hlist_node *object)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	hlist_add_head(object, &pool->spare);
	pool->nr_spare++;
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}

static void refill(struct work_struct *work)
{
	struct pmutap_pool *pool = container_of(work, struct pmutap_pool, refill);

	while (READ_ONCE(pool->nr_spare) < STOCK) {
		struct hlist_node *object = kzalloc(pool->size, GFP_KERNEL);

		if (!object)
			return;
		add_spare(pool, object);
	}
}

static void *take_spare(struct pmutap_pool *pool)
{
	struct hlist_node *object;
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	object = pool->spare.first;
	if (object) {
		hlist_del_init(object);
		pool->nr_spare--;
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return object;
}

void *pmutap_pool_alloc(struct pmutap_pool *pool, bool atomic)
{
	if (!atomic)
		return kzalloc(pool->size, GFP_KERNEL_ACCOUNT);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return kzalloc(pool->size, GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN);

	queue_work(system_highpri_wq, &pool->refill);
	return take_spare(pool);
}

void pmutap_pool_free(struct pmutap_pool *pool, void *object)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		add_spare(pool, memset(object, 0, pool->size));
	else
		kfree(object);
}

void pmutap_pool_init(struct pmutap_pool *pool, size_t size)
{
	pool->size = size;
	raw_spin_lock_init(&pool->lock);
	INIT_WORK(&pool->refill, refill);
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		refill(&pool->refill);
}

void pmutap_pool_exit(struct pmutap_pool *pool)
{
	cancel_work_sync(&pool->refill);
	while (pool->nr_spare)
		kfree(take_spare(pool));
}
