// SPDX-License-Identifier: GPL-2.0-only
/* Making, finding, steering and releasing an event's kernel counters. */
#include <linux/slab.h>

#include "compat/irq_work.h"
#include "compat/perf_event.h"
#include "compat/workqueue.h"
#include "source/shared/counters.h"

DEFINE_MUTEX(pmutap_shared_events_mutex);
LIST_HEAD(pmutap_shared_events);

static atomic_t nr_inherited_hardware;

static bool is_inherited_hardware(const struct pmutap_shared *shared)
{
	return shared->hardware && shared->attr.inherit;
}

/*
 * A kernel counter skips all the checks of the system call, so nothing reaches
 * its attributes but the fields that are named here and by the two sources.
 */
int pmutap_shared_open(const struct pmutap_request *req, struct pmutap_config *config,
		       perf_overflow_handler_t handler, bool hardware)
{
	struct pmutap_shared *shared = kzalloc(sizeof(*shared), GFP_KERNEL_ACCOUNT);
	bool process = req->options.flags & PMUTAP_F_PROCESS;
	const struct pmutap_attr *asked = &req->attr;

	if (!shared)
		return -ENOMEM;
	shared->attr = (struct perf_event_attr){
		.size		= sizeof(shared->attr),
		.type		= asked->type,
		.config		= asked->config,
		.inherit	= req->task && (asked->inherit || process),
		.exclude_user	= asked->exclude_user,
		.exclude_kernel	= asked->exclude_kernel,
	};
	pmutap_perf_inherit_threads_only(&shared->attr, req->task &&
					 (asked->inherit ? asked->inherit_thread : process));
	shared->generation = 1;
	shared->handler = handler;
	shared->task = req->task;
	shared->cpu = req->cpu;
	shared->hardware = hardware;
	/*
	 * Stopping one sleeps.  That can be done neither to those that perf makes at a
	 * fork, nor in time for an exec.
	 */
	shared->switchable = !shared->attr.inherit && !asked->enable_on_exec;
	shared->wanted = !asked->disabled;
	mutex_init(&shared->mutex);
	xa_init(&shared->counters);
	INIT_LIST_HEAD(&shared->node);

	if (is_inherited_hardware(shared))
		atomic_inc(&nr_inherited_hardware);
	config->shared = shared;
	return 0;
}

void pmutap_shared_close(const struct pmutap_config *config)
{
	if (is_inherited_hardware(config->shared))
		atomic_dec(&nr_inherited_hardware);
	kfree(config->shared);
}

static bool is_counter_of(const struct perf_event *counter, const struct pmutap_shared *shared)
{
	return counter && counter->overflow_handler_context == shared &&
	       counter->overflow_handler == shared->handler &&
	       counter->attr.pinned == shared->attr.pinned;
}

struct perf_event *pmutap_shared_find(struct pmutap_shared *shared, struct task_struct *task)
{
	struct perf_event_context *ctx;
	struct perf_event *counter;

	if (!task) {
		counter = xa_load(&shared->counters, 0);
		return is_counter_of(counter, shared) ? counter : NULL;
	}

	ctx = pmutap_perf_context(task, shared->hardware);
	if (ctx)
		list_for_each_entry_rcu(counter, &ctx->event_list, event_entry, true)
			if (is_counter_of(counter, shared))
				return counter;
	return NULL;
}

/*
 * When perf switches between two tasks whose counters are copies of the same ones,
 * it lets the counters run on and swaps their owners.  A meter needs its counter to
 * stay with its task, and to last as long.  So each child is given a generation that
 * no other has, and perf takes its counters for different from everyone else's.
 */
void pmutap_shared_fork(struct task_struct *child)
{
	static atomic64_t last_generation = ATOMIC64_INIT(S64_MIN);
	struct perf_event_context *ctx;
	struct perf_event *counter;

	if (!atomic_read(&nr_inherited_hardware))
		return;

	rcu_read_lock();
	ctx = pmutap_perf_context(child, true);
	if (ctx) {
		list_for_each_entry_rcu(counter, &ctx->event_list, event_entry) {
			if (within_module((unsigned long)counter->overflow_handler, THIS_MODULE)) {
				WRITE_ONCE(ctx->parent_gen, atomic64_inc_return(&last_generation));
				break;
			}
		}
	}
	rcu_read_unlock();
}

/* A fork that was under way when the counter was made has missed it; no later one can. */
bool pmutap_shared_inherited(struct pmutap_meter *meter, struct pmutap_meter *child_meter,
			     struct task_struct *child)
{
	struct pmutap_shared *shared = meter->config->shared;
	u64 generation = READ_ONCE(shared->generation);

	if (meter->link.inheritable != generation && !pmutap_shared_find(shared, child))
		return false;
	meter->link.inheritable = generation;
	child_meter->link.inheritable = generation;
	return true;
}

static struct perf_event *make_counter(struct pmutap_shared *shared, struct task_struct *task)
{
	struct perf_event_attr attr = shared->attr;

	lockdep_assert_held(&shared->mutex);
	attr.disabled = shared->switchable && !shared->wanted;
	return perf_event_create_kernel_counter(&attr, shared->cpu, task, shared->handler, shared);
}

static int add_counter(struct pmutap_shared *shared, struct task_struct *task)
{
	struct perf_event *counter = make_counter(shared, task);
	int err;

	if (IS_ERR(counter))
		return PTR_ERR(counter);
	err = xa_insert(&shared->counters, shared->nr_counters, counter, GFP_KERNEL_ACCOUNT);
	if (err)
		perf_event_release_kernel(counter);
	else
		shared->nr_counters++;
	return err;
}

int pmutap_shared_attach(struct pmutap_shared *shared, struct task_struct *task, u64 period)
{
	bool found;
	int err = 0;

	/* Listed first, or a CPU that comes online meanwhile might be missed. */
	mutex_lock(&pmutap_shared_events_mutex);
	mutex_lock(&shared->mutex);
	if (list_empty(&shared->node))
		list_add_tail(&shared->node, &pmutap_shared_events);
	mutex_unlock(&pmutap_shared_events_mutex);

	if (shared->hardware)
		shared->attr.sample_period = period;
	rcu_read_lock();
	found = pmutap_shared_find(shared, task);
	rcu_read_unlock();
	if (!found)
		err = add_counter(shared, task);
	mutex_unlock(&shared->mutex);

	/* The open call has checked that the event may wait for its CPU. */
	return err == -ENODEV && !task && !cpu_online(shared->cpu) ? 0 : err;
}

void pmutap_shared_detach(struct pmutap_shared *shared)
{
	mutex_lock(&pmutap_shared_events_mutex);
	list_del_init(&shared->node);
	mutex_unlock(&pmutap_shared_events_mutex);

	mutex_lock(&shared->mutex);
	while (shared->nr_counters) {
		perf_event_release_kernel(xa_erase(&shared->counters, --shared->nr_counters));
		cond_resched();
	}
	mutex_unlock(&shared->mutex);
}

/* Enabling also gives a pinned counter that is in error another try. */
void pmutap_shared_enable(struct pmutap_shared *shared, bool enabled)
{
	struct perf_event *counter;
	unsigned long i;

	mutex_lock(&shared->mutex);
	shared->wanted = enabled;
	if (enabled || shared->switchable)
		xa_for_each(&shared->counters, i, counter)
			(enabled ? perf_event_enable : perf_event_disable)(counter);
	if (enabled)
		WRITE_ONCE(shared->failed, false);
	mutex_unlock(&shared->mutex);
}

/* Inherited ones take up the period when their tasks next get a CPU, or at their next overflow. */
void pmutap_shared_set_period(struct pmutap_shared *shared, u64 period)
{
	struct perf_event *counter;
	unsigned long i;

	if (!shared->hardware)
		return;
	mutex_lock(&shared->mutex);
	shared->attr.sample_period = period;
	xa_for_each(&shared->counters, i, counter)
		perf_event_period(counter, period);
	mutex_unlock(&shared->mutex);
}

static void next_generation(struct pmutap_shared *shared)
{
	/* A meter that sees it finds the new counter.  Pairs with the acquire in hardware.c. */
	smp_store_release(&shared->generation, shared->generation + 1);
}

bool pmutap_shared_pin(struct pmutap_shared *shared)
{
	bool replace, stopped;

	if (!shared->hardware)
		return false;

	mutex_lock(&shared->mutex);
	replace = !shared->attr.pinned && shared->nr_counters;
	stopped = shared->switchable && !shared->wanted;
	shared->attr.pinned = true;
	next_generation(shared);
	/* Started one after the other, the members would not count the same code. */
	shared->switchable = false;
	mutex_unlock(&shared->mutex);

	if (stopped && !replace)
		pmutap_shared_enable(shared, true);
	return replace;
}

bool pmutap_shared_pinned(const struct pmutap_shared *shared)
{
	return shared->attr.pinned;
}

bool pmutap_shared_failed(const struct pmutap_shared *shared)
{
	return READ_ONCE(shared->failed);
}

/* Perf takes a CPU's counters away for good when that goes offline. */
static void revive(struct pmutap_shared *shared)
{
	struct perf_event *dead = xa_load(&shared->counters, 0), *counter;

	if (!dead) {
		add_counter(shared, NULL);
		return;
	}
	if (READ_ONCE(dead->attach_state) & PERF_ATTACH_CONTEXT)
		return;

	counter = make_counter(shared, NULL);
	if (IS_ERR(counter))
		return;
	xa_store(&shared->counters, 0, counter, GFP_KERNEL);
	next_generation(shared);
	/* Meters use their counters with interrupts off. */
	kick_all_cpus_sync();
	perf_event_release_kernel(dead);
}

/* Not in the hotplug callback, since making a counter can take cpus_read_lock(). */
static void revive_all(struct work_struct *work)
{
	struct pmutap_shared *shared;

	mutex_lock(&pmutap_shared_events_mutex);
	list_for_each_entry(shared, &pmutap_shared_events, node) {
		if (shared->task || !cpu_online(shared->cpu))
			continue;
		mutex_lock(&shared->mutex);
		revive(shared);
		mutex_unlock(&shared->mutex);
	}
	mutex_unlock(&pmutap_shared_events_mutex);
}

static DECLARE_WORK(revival, revive_all);

static void queue_revival(struct irq_work *work)
{
	queue_work(system_dfl_wq, &revival);
}

static struct irq_work revival_irq = IRQ_WORK_INIT_HARD(queue_revival);

void pmutap_shared_cpu_up(void)
{
	irq_work_queue(&revival_irq);
}

void pmutap_shared_exit(void)
{
	irq_work_sync(&revival_irq);
	cancel_work_sync(&revival);
}
