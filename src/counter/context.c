// SPDX-License-Identifier: GPL-2.0-only
/*
 * A module cannot add a field to task_struct, so a hash table maps tasks to contexts.
 * Its key is the task's address, which the context's reference keeps valid.  The pid
 * would not do: an exec from a second thread changes it.
 */
#include <linux/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "counter/allocator.h"
#include "counter/context.h"
#include "wait/saved_stacks.h"
#include "wait/wait.h"

struct hlist_head pmutap_context_table[1 << PMUTAP_CONTEXT_BITS];
DEFINE_PER_CPU(struct pmutap_context *, pmutap_cpu_context);

static DEFINE_RAW_SPINLOCK(table_lock);
static LIST_HEAD(task_contexts);
static unsigned int nr_task_contexts;
static struct pmutap_allocator context_allocator;

static struct pmutap_context *context_alloc(bool atomic, int cpu)
{
	struct pmutap_context *ctx = pmutap_alloc(&context_allocator, atomic, cpu);

	if (ctx) {
		raw_spin_lock_init(&ctx->lock);
		refcount_set(&ctx->refs, 1);
		ctx->cpu = -1;
	}
	return ctx;
}

static void context_free(struct rcu_head *rcu)
{
	struct pmutap_context *ctx = container_of(rcu, struct pmutap_context, rcu);

	if (ctx->task)
		put_task_struct(ctx->task);
	pmutap_saved_stacks_free(ctx->saved_stacks);
	kfree(ctx);
}

void pmutap_context_put(struct pmutap_context *ctx)
{
	if (refcount_dec_and_test(&ctx->refs))
		call_rcu(&ctx->rcu, context_free);
}

/* Adds @fresh, if there is one, unless @task has a context already. */
static struct pmutap_context *find_or_add(struct task_struct *task, struct pmutap_context *fresh)
{
	struct pmutap_context *ctx;
	unsigned long flags;

	raw_spin_lock_irqsave(&table_lock, flags);
	ctx = pmutap_context_find(task);
	if (!ctx && fresh) {
		ctx = fresh;
		ctx->task = get_task_struct(task);
		ctx->last_cpu = task_cpu(task);
		pmutap_wait_guess(&ctx->wait, task);
		hlist_add_head_rcu(&ctx->hash, pmutap_context_bucket(task));
		list_add_tail_rcu(&ctx->node, &task_contexts);
		nr_task_contexts++;
	}
	if (ctx)
		refcount_inc(&ctx->refs);
	raw_spin_unlock_irqrestore(&table_lock, flags);
	return ctx;
}

struct pmutap_context *pmutap_context_get(struct task_struct *task, bool atomic)
{
	struct pmutap_context *ctx = find_or_add(task, NULL), *fresh;

	if (ctx)
		return ctx;
	fresh = context_alloc(atomic, -1);
	if (!fresh)
		return NULL;
	ctx = find_or_add(task, fresh);
	if (ctx != fresh)
		pmutap_context_put(fresh);
	return ctx;
}

void pmutap_context_remove(struct pmutap_context *ctx)
{
	pmutap_assert_context_owner(ctx);
	raw_spin_lock(&table_lock);
	ctx->dead = true;
	hlist_del_rcu(&ctx->hash);
	list_del_rcu(&ctx->node);
	nr_task_contexts--;
	raw_spin_unlock(&table_lock);
	pmutap_context_put(ctx);
}

/* The oldest come first, so any that do not fit were made during the call. */
struct pmutap_context **pmutap_contexts_collect(int cpu)
{
	unsigned int room = READ_ONCE(nr_task_contexts), nr = 0;
	struct pmutap_context **list, *ctx;

	list = kvmalloc_array(room + 1, sizeof(*list), GFP_KERNEL);
	if (!list)
		return NULL;

	rcu_read_lock();
	list_for_each_entry_rcu(ctx, &task_contexts, node)
		if (nr < room && (cpu < 0 || READ_ONCE(ctx->last_cpu) == cpu) &&
		    refcount_inc_not_zero(&ctx->refs))
			list[nr++] = ctx;
	rcu_read_unlock();
	list[nr] = NULL;
	return list;
}

void pmutap_contexts_release(struct pmutap_context **list)
{
	for (struct pmutap_context **ctx = list; *ctx; ctx++)
		pmutap_context_put(*ctx);
	kvfree(list);
}

int pmutap_contexts_visit(void (*visit)(struct pmutap_context *ctx))
{
	struct pmutap_context **list = pmutap_contexts_collect(-1);

	if (!list)
		return -ENOMEM;
	for (struct pmutap_context **ctx = list; *ctx; ctx++) {
		visit(*ctx);
		cond_resched();
	}
	pmutap_contexts_release(list);
	return 0;
}

int pmutap_contexts_init(void)
{
	/* The wall clock takes tasks' locks inside an offline CPU's. */
	static struct lock_class_key cpu_lock_class;
	struct pmutap_context *ctx;
	unsigned int cpu;

	pmutap_allocator_init(&context_allocator, struct_size(ctx, lists, 1 + nr_cpu_ids));
	for_each_possible_cpu(cpu) {
		ctx = context_alloc(false, cpu);
		if (!ctx) {
			pmutap_contexts_exit();
			return -ENOMEM;
		}
		lockdep_set_class(&ctx->lock, &cpu_lock_class);
		ctx->last_cpu = cpu;
		per_cpu(pmutap_cpu_context, cpu) = ctx;
	}
	return 0;
}

void pmutap_contexts_exit(void)
{
	unsigned int cpu;

	WARN_ON(nr_task_contexts);
	rcu_barrier();
	for_each_possible_cpu(cpu)
		kfree(per_cpu(pmutap_cpu_context, cpu));
	pmutap_allocator_exit(&context_allocator);
}
