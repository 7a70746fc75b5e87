// SPDX-License-Identifier: GPL-2.0-only
/*
 * The task reads its own stack in task work, on its way back to user space, where it
 * may fault.  A module cannot cancel task work, so each deferred sample pins the module
 * for as long as the task's page faults take.
 */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "compat/irq_work.h"
#include "compat/rcu.h"
#include "compat/task_work.h"
#include "counter/context_call.h"
#include "counter/counter.h"
#include "encode/sample.h"
#include "event/event.h"
#include "sample/deferred.h"

#define NR_SLOTS	BITS_PER_LONG

struct slot {
	struct callback_head work;
	struct irq_work from_nmi;
	struct work_struct orphan;	/* in place of a task that is exiting */
	struct task_struct *task;
	struct pmutap_event *event;
	struct pmutap_snapshot *snapshot;
	struct pt_regs regs;
	u64 weight;
	u64 stream_id;
	unsigned int cpu;
	int epoch;
};

static struct slot slots[NR_SLOTS];
static unsigned long slots_taken;
static bool ever_used;

static void write_sample(void *arg)
{
	struct slot *slot = arg;
	struct pmutap_event *event = slot->event;
	struct pmutap_sample_extra extra = {
		.task		= slot->task,
		.cpu		= slot->cpu,
		.snapshot	= slot->snapshot,
	};
	enum pmutap_outcome outcome = PMUTAP_SKIPPED_LATE;

	pmutap_assert_ring_writer(event);
	event->deferred_tally.stream_id = slot->stream_id;
	if (slot->snapshot && slot->epoch == atomic_read(&event->epoch))
		outcome = pmutap_sample_write(&event->encoder, &event->deferred_tally, &slot->regs,
					      slot->weight, local_clock(), &extra);
	event->deferred_tally.hits_user++;
	pmutap_tally_count(&event->deferred_tally, outcome, 1);
}

static void finish(struct callback_head *work)
{
	struct slot *slot = container_of(work, struct slot, work);
	struct pmutap_event *event = slot->event;

	/* It may be a worker that runs this, or the task may have been killed meanwhile. */
	slot->snapshot = NULL;
	if (current == slot->task && current->mm)
		slot->snapshot = pmutap_snapshot_take(current, &slot->regs, &event->encoder.walker,
						      event->encoder.max_stack,
						      event->encoder.stack_user, true);
	pmutap_context_call(pmutap_ring_context(event), write_sample, slot);

	kvfree(slot->snapshot);
	put_task_struct(slot->task);
	clear_bit_unlock(slot - slots, &slots_taken);
	pmutap_event_put(event);
	module_put(THIS_MODULE);
}

static void finish_orphan(struct work_struct *work)
{
	finish(&container_of(work, struct slot, orphan)->work);
}

static void hand_to_task(struct irq_work *work)
{
	struct slot *slot = container_of(work, struct slot, from_nmi);

	if (pmutap_task_work_add(slot->task, &slot->work))
		schedule_work(&slot->orphan);
}

bool pmutap_defer_sample(struct pmutap_counter *counter, struct pt_regs *regs, u64 weight)
{
	unsigned long free = ~READ_ONCE(slots_taken);
	struct slot *slot;

	/* A user's file system can hold a fault up for good; half the slots are for root's tasks. */
	if (!uid_eq(current_uid(), GLOBAL_ROOT_UID))
		free &= GENMASK(NR_SLOTS - 1, NR_SLOTS / 2);
	if (!free || test_and_set_bit_lock(__ffs(free), &slots_taken))
		return false;
	slot = &slots[__ffs(free)];

	__module_get(THIS_MODULE);
	WRITE_ONCE(ever_used, true);
	kref_get(&counter->event->ref);
	slot->event = counter->event;
	slot->epoch = atomic_read(&counter->event->epoch);
	slot->task = get_task_struct(current);
	slot->regs = *regs;
	slot->weight = weight;
	slot->stream_id = counter->tally.stream_id;
	slot->cpu = raw_smp_processor_id();

	if (in_nmi())
		irq_work_queue(&slot->from_nmi);
	else
		hand_to_task(&slot->from_nmi);
	return true;
}

static void next_epoch(void *event)
{
	atomic_inc(&((struct pmutap_event *)event)->epoch);
}

void pmutap_deferred_cancel(struct pmutap_event *event)
{
	/* The READ record of an exiting task is written late too. */
	if ((event->encoder.finish_stacks || event->attr.inherit_stat) &&
	    (event->cpu >= 0 || event->origin))
		pmutap_context_call(pmutap_ring_context(event), next_epoch, event);
}

void pmutap_deferred_init(void)
{
	for (unsigned int i = 0; i < NR_SLOTS; i++) {
		init_task_work(&slots[i].work, finish);
		slots[i].from_nmi = IRQ_WORK_INIT_HARD(hand_to_task);
		INIT_WORK(&slots[i].orphan, finish_orphan);
	}
}

void pmutap_deferred_exit(void)
{
	if (!ever_used)
		return;
	for (unsigned int i = 0; i < NR_SLOTS; i++) {
		irq_work_sync(&slots[i].from_nmi);
		flush_work(&slots[i].orphan);
	}
	/* finish() still has to return after it has unpinned the module. */
	pmutap_synchronize_tasks();
}
