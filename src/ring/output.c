// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ring lives for as long as it is mapped.  When its last mapping goes, every output
 * that wrote to it is left without one.
 *
 * A writer may be an NMI, so it tells readers of new records indirectly:
 *
 *	writer -> irq_work -> notify worker -> poll waiters
 *	writer -> irq_work -> signal
 */
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "bounds.h"
#include "compat/fs.h"
#include "compat/mm.h"
#include "cpu/node.h"
#include "ring/account.h"
#include "ring/notify.h"
#include "ring/output.h"

/* A ring, with what it takes to wake its readers and to know when it can go. */
struct mapped_ring {
	struct pmutap_ring ring;

	/* Readers write these, so they have a cache line apart. */
	atomic_t readable ____cacheline_aligned;	/* what poll will say next */
	atomic_t polled;		/* since the notify worker was last queued */
	struct pmutap_notice notice;
	struct irq_work wake_irq;

	struct list_head outputs;	/* those that write to it; outputs_mutex */
	unsigned int mappings;		/* outputs_mutex */
	struct pmutap_account *account;
	struct rcu_work free_work;
};

/* Nests inside mmap_lock, so nothing under it may touch user memory. */
static DEFINE_MUTEX(outputs_mutex);
static struct workqueue_struct *free_wq;

static struct mapped_ring *to_mapped(struct pmutap_ring *ring)
{
	return container_of(ring, struct mapped_ring, ring);
}

static struct pmutap_ring *ring_of(const struct pmutap_output *output)
{
	return rcu_dereference_protected(output->ring, lockdep_is_held(&outputs_mutex));
}

static void wake_waiters(struct pmutap_notice *notice)
{
	struct mapped_ring *mapped = container_of(notice, struct mapped_ring, notice);
	struct pmutap_output *output;

	lockdep_assert_held(&outputs_mutex);
	list_for_each_entry(output, &mapped->outputs, node)
		wake_up_all(output->waiters);
}

/*
 * Whoever is woken polls again, so without a poll since the last time nobody waits.
 * A worker run for nobody would cause SWITCH records, and they would run it again.
 */
static void notify_irq(struct irq_work *work)
{
	struct mapped_ring *mapped = container_of(work, struct mapped_ring, wake_irq);

	/* Pairs with the exchange in pmutap_output_poll(): one of us sees the other. */
	if (atomic_xchg(&mapped->polled, 0))
		pmutap_notify(&mapped->notice);
}

static bool owner_is_group(struct pmutap_output *output)
{
	struct fasync_struct *fasync;
	struct fown_struct *owner;
	unsigned long flags;
	bool group = false;

	rcu_read_lock();
	fasync = READ_ONCE(output->fasync);
	if (fasync) {
		read_lock_irqsave(&fasync->fa_lock, flags);
		owner = fasync->fa_file ? file_f_owner(fasync->fa_file) : NULL;
		group = owner && READ_ONCE(owner->pid_type) > PIDTYPE_TGID;
		read_unlock_irqrestore(&fasync->fa_lock, flags);
	}
	rcu_read_unlock();
	return group;
}

/* A group is walked with interrupts off and outside any budget, and can be of any size. */
static void signal_irq(struct irq_work *work)
{
	struct pmutap_output *output = container_of(work, struct pmutap_output, signal_irq);
	int band = xchg(&output->signal_band, 0);

	if (band && (READ_ONCE(output->signals_groups) || !owner_is_group(output)))
		kill_fasync(&output->fasync, SIGIO, band);
}

void pmutap_output_signal(struct pmutap_output *output, int band)
{
	if (!READ_ONCE(output->fasync))
		return;
	/* POLL_HUP says all that POLL_IN does, and must not be lost to it. */
	if (band == POLL_HUP)
		WRITE_ONCE(output->signal_band, band);
	else
		cmpxchg(&output->signal_band, 0, band);
	WRITE_ONCE(output->signalled, true);
	irq_work_queue(&output->signal_irq);
}

void pmutap_output_wake(struct pmutap_output *output, struct pmutap_ring *ring)
{
	/* Pairs with pmutap_output_poll(): who is told of records can see them. */
	atomic_set_release(&to_mapped(ring)->readable, 1);
	irq_work_queue(&to_mapped(ring)->wake_irq);
	pmutap_output_signal(output, POLL_IN);
}

__poll_t pmutap_output_poll(struct pmutap_output *output)
{
	struct pmutap_ring *ring;
	__poll_t events = EPOLLHUP;

	rcu_read_lock();
	ring = rcu_dereference(output->ring);
	if (ring) {
		atomic_set(&to_mapped(ring)->polled, 1);
		events = atomic_xchg(&to_mapped(ring)->readable, 0) ? EPOLLIN : 0;
	}
	rcu_read_unlock();
	return events;
}

static void attach(struct pmutap_output *output, struct pmutap_ring *ring)
{
	WRITE_ONCE(output->owns_page, false);
	list_del_init(&output->node);
	if (ring)
		list_add_tail(&output->node, &to_mapped(ring)->outputs);
	rcu_assign_pointer(output->ring, ring);
	wake_up_all(output->waiters);
}

/* After a grace period no writer is left, so nothing raises the notification again. */
static void free_worker(struct work_struct *work)
{
	struct mapped_ring *mapped = container_of(to_rcu_work(work), struct mapped_ring, free_work);

	irq_work_sync(&mapped->wake_irq);
	pmutap_notify_flush();
	pmutap_ring_destroy(&mapped->ring);
	kfree(mapped);
}

static struct pmutap_ring *create_ring(struct vm_area_struct *vma, u32 watermark, bool backward,
				       int node)
{
	struct pmutap_account *account = pmutap_account_get();
	struct mapped_ring *mapped;
	int err = -EPERM;

	if (!account)
		return ERR_PTR(-ENOMEM);
	if (!pmutap_account_add_pages(account, vma_pages(vma)))
		goto put;

	mapped = kzalloc_node(sizeof(*mapped), GFP_KERNEL_ACCOUNT, node);
	err = mapped ? pmutap_ring_init(&mapped->ring, vma_pages(vma) - 1, watermark, backward,
					!(vma->vm_flags & VM_WRITE), node) : -ENOMEM;
	if (err)
		goto uncharge;

	mapped->account = account;
	mapped->mappings = 1;
	INIT_LIST_HEAD(&mapped->outputs);
	init_irq_work(&mapped->wake_irq, notify_irq);
	INIT_RCU_WORK(&mapped->free_work, free_worker);
	return &mapped->ring;

uncharge:
	kfree(mapped);
	pmutap_account_sub_pages(account, vma_pages(vma));
put:
	pmutap_account_put(account);
	return ERR_PTR(err);
}

static void put_ring(struct pmutap_ring *ring)
{
	struct mapped_ring *mapped = to_mapped(ring);
	struct pmutap_output *output, *next;

	lockdep_assert_held(&outputs_mutex);
	if (--mapped->mappings)
		return;

	list_for_each_entry_safe(output, next, &mapped->outputs, node)
		attach(output, NULL);
	pmutap_account_sub_pages(mapped->account, ring->nr_pages);
	pmutap_account_put(mapped->account);
	queue_rcu_work(free_wq, &mapped->free_work);
}

/* A mapping holds the file, and a mapped output cannot be redirected. */
static void mapping_open(struct vm_area_struct *vma)
{
	struct pmutap_output *output = vma->vm_private_data;

	mutex_lock(&outputs_mutex);
	output->mappings++;
	to_mapped(ring_of(output))->mappings++;
	mutex_unlock(&outputs_mutex);
}

static void mapping_close(struct vm_area_struct *vma)
{
	struct pmutap_output *output = vma->vm_private_data;

	mutex_lock(&outputs_mutex);
	output->mappings--;
	put_ring(ring_of(output));
	mutex_unlock(&outputs_mutex);
}

static int mapping_may_split(struct vm_area_struct *vma, unsigned long addr)
{
	return -EINVAL;
}

/* Only after MADV_DONTNEED.  A mapping cannot grow, and keeps its ring in place. */
static vm_fault_t mapping_fault(struct vm_fault *vmf)
{
	struct pmutap_output *output = vmf->vma->vm_private_data;
	struct pmutap_ring *ring = rcu_dereference_protected(output->ring, true);

	return vmf_insert_page(vmf->vma, vmf->address, ring->pages[vmf->pgoff]);
}

static const struct vm_operations_struct mapping_ops = {
	.fault		= mapping_fault,
	.open		= mapping_open,
	.close		= mapping_close,
	.VM_OPS_MAY_SPLIT = mapping_may_split,
};

/*
 * Counts one more mapping of the output's ring.  If it has none, @fresh takes
 * that place; if that is NULL too, so is the result.
 */
static struct pmutap_ring *get_ring(struct pmutap_output *output, unsigned long nr_pages,
				    struct pmutap_ring *fresh)
{
	struct pmutap_ring *ring;

	mutex_lock(&outputs_mutex);
	ring = ring_of(output);
	if (!ring && fresh) {
		ring = fresh;
		attach(output, ring);
		WRITE_ONCE(output->owns_page, true);
	}
	if (ring && ring->nr_pages != nr_pages) {
		ring = ERR_PTR(-EINVAL);
	} else if (ring) {
		to_mapped(ring)->mappings++;
		output->mappings++;
	}
	if (fresh)
		put_ring(fresh);
	mutex_unlock(&outputs_mutex);
	return ring;
}

int pmutap_output_mmap(struct pmutap_output *output, struct vm_area_struct *vma,
		       u32 watermark, bool backward, int cpu)
{
	unsigned long nr_pages = vma_pages(vma);
	struct pmutap_ring *ring;
	int err;

	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff ||
	    (nr_pages > 1 && !is_power_of_2(nr_pages - 1)))
		return -EINVAL;
	if (nr_pages - 1 > PMUTAP_MAX_RING_BYTES / PAGE_SIZE)
		return -ENOMEM;

	ring = get_ring(output, nr_pages, NULL);
	if (!ring) {
		/* Outside the mutex: a large ring takes a while, and wake-ups would wait. */
		ring = create_ring(vma, watermark, backward, pmutap_node_of(cpu));
		if (!IS_ERR(ring))
			ring = get_ring(output, nr_pages, ring);
	}
	if (IS_ERR(ring))
		return PTR_ERR(ring);

	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_private_data = output;
	err = vm_insert_pages(vma, vma->vm_start, ring->pages, &nr_pages);
	if (err)
		mapping_close(vma);
	else
		vma->vm_ops = &mapping_ops;
	return err;
}

int pmutap_output_redirect(struct pmutap_output *output, struct pmutap_output *target)
{
	int err = 0;

	mutex_lock(&outputs_mutex);
	if (output->mappings || (target && !ring_of(target)))
		err = -EINVAL;
	else
		attach(output, target ? ring_of(target) : NULL);
	mutex_unlock(&outputs_mutex);
	return err;
}

int pmutap_output_pause(struct pmutap_output *output, bool pause)
{
	struct pmutap_ring *ring;
	int err = -EINVAL;

	rcu_read_lock();
	ring = rcu_dereference(output->ring);
	if (ring && ring->size) {
		WRITE_ONCE(ring->paused, pause);
		err = 0;
	}
	rcu_read_unlock();
	return err;
}

void pmutap_output_init(struct pmutap_output *output, wait_queue_head_t *waiters)
{
	init_irq_work(&output->signal_irq, signal_irq);
	init_waitqueue_head(waiters);
	output->waiters = waiters;
	INIT_LIST_HEAD(&output->node);
}

void pmutap_output_destroy(struct pmutap_output *output)
{
	/* On PREEMPT_RT this waits for a grace period, which most closes can be spared. */
	if (READ_ONCE(output->signalled))
		irq_work_sync(&output->signal_irq);
}

int pmutap_outputs_init(void)
{
	int err;

	free_wq = alloc_workqueue("pmutap_rings", WQ_UNBOUND, 0);
	if (!free_wq)
		return -ENOMEM;
	err = pmutap_notify_init(wake_waiters, &outputs_mutex);
	if (err)
		destroy_workqueue(free_wq);
	return err;
}

void pmutap_outputs_exit(void)
{
	rcu_barrier();
	destroy_workqueue(free_wq);
	pmutap_notify_exit();
}
