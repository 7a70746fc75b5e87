// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>
#include <linux/slab.h>

#include "counter/context_call.h"
#include "counter/counter.h"
#include "counter/event_call.h"
#include "event/event.h"

struct visit {
	struct pmutap_context_call call;
	struct pmutap_counter *counter;
	pmutap_counter_fn *fn;
	u64 arg;
};

struct pmutap_counter *pmutap_next_counter(struct pmutap_event *event,
					   struct pmutap_counter *counter)
{
	struct list_head *next;

	lockdep_assert_held(&event->group->sem);
	raw_spin_lock_irq(&event->lock);
	next = counter ? counter->event_node.next : event->counters.next;
	raw_spin_unlock_irq(&event->lock);
	return next == &event->counters ? NULL : list_entry(next, struct pmutap_counter, event_node);
}

static void run_visit(void *arg)
{
	struct visit *visit = arg;

	if (visit->counter->state != PMUTAP_GONE)
		visit->fn(visit->counter, visit->arg);
}

/* Returns whether it had to be sent to another CPU, and is still under way. */
static bool begin_visit(struct visit *visit, struct pmutap_counter *counter,
			pmutap_counter_fn *fn, u64 arg)
{
	visit->counter = counter;
	visit->fn = fn;
	visit->arg = arg;
	visit->call.cpu = pmutap_context_try(counter->ctx, run_visit, visit);
	if (visit->call.cpu < 0)
		return false;

	visit->call.ctx = counter->ctx;
	visit->call.fn = run_visit;
	visit->call.arg = visit;
	pmutap_context_submit(&visit->call);
	return true;
}

void pmutap_event_call(struct pmutap_event *event, pmutap_counter_fn *fn, u64 arg)
{
	unsigned int room = min_t(unsigned int, atomic_read(&event->nr_live), num_online_cpus());
	struct pmutap_counter *last = NULL, *counter;
	struct visit single, *visits = NULL;
	unsigned int nr = 0;

	/* Without the memory, the CPUs are asked one after another. */
	if (room > 1)
		visits = kmalloc_array(room, sizeof(*visits), GFP_KERNEL | __GFP_NOWARN);
	if (!visits) {
		visits = &single;
		room = 1;
	}

	cpus_read_lock();
	do {
		while (nr)
			pmutap_context_wait(&visits[--nr].call);
		/* Those may have forked while their commands waited, so the end is looked at again. */
		while (nr < room && (counter = pmutap_next_counter(event, last))) {
			nr += begin_visit(&visits[nr], counter, fn, arg);
			last = counter;
			cond_resched();
		}
	} while (nr);
	cpus_read_unlock();

	if (visits != &single)
		kfree(visits);
}
