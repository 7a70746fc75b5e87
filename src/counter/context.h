/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A context holds all the counters of one task or of one CPU.
 *
 * It has one owner at a time, and owning it guards it and all its counters.  While the
 * context is on a CPU, its owner is the owner of that CPU (see cpu/owner.h), who needs
 * no lock.  While it is on none, its owner is whoever holds its lock.  context_call.h
 * says how to become the owner, and Documentation/architecture.md has the whole
 * account.
 */
#ifndef PMUTAP_COUNTER_CONTEXT_H
#define PMUTAP_COUNTER_CONTEXT_H

#include <linux/hash.h>
#include <linux/rculist.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>

#include "cpu/owner.h"
#include "wait/wait.h"

struct pmutap_saved_stacks;
struct pmutap_source;

struct pmutap_context {
	struct hlist_node hash;		/* RCU; the table's lock */
	struct task_struct *task;	/* NULL for a CPU's context */
	raw_spinlock_t lock;
	int cpu;			/* the CPU that it is on, or -1 */

	/* Guarded by owning the context. */
	int last_cpu;
	unsigned int nr_counters;
	unsigned int needs;		/* its events' enum pmutap_need; cleared when it empties */
	bool contended;			/* its groups did not all fit on the PMU last time */
	bool dead;			/* it has left the table, and takes no counter */
	bool seen;			/* the hooks know it, so "cpu" can be trusted */
	bool migrated;			/* it last entered another CPU than the time before */
	const struct pmutap_source *user_source; /* whose registers the task may read */
	u64 time;			/* spent on a CPU, up to "stamp" */
	u64 stamp;			/* local_clock() when it last entered a CPU */
	struct pmutap_wait wait;
	struct pmutap_saved_stacks *saved_stacks;	/* of that wait, or an older one; "lock" */

	refcount_t refs;
	struct list_head node;		/* RCU; the table's lock */
	struct rcu_head rcu;

	/* The counters for any CPU, then those for CPU 0, CPU 1 and so on.  Owner only. */
	struct hlist_head lists[];
};

static __always_inline void pmutap_assert_context_owner(struct pmutap_context *ctx)
{
#ifdef CONFIG_PROVE_LOCKING
	int cpu = READ_ONCE(ctx->cpu);

	if (cpu < 0) {
		lockdep_assert_held(&ctx->lock);
	} else {
		WARN_ON_ONCE(cpu != raw_smp_processor_id());
		pmutap_assert_owner();
	}
#endif
}

#define PMUTAP_CONTEXT_BITS	13

extern struct hlist_head pmutap_context_table[1 << PMUTAP_CONTEXT_BITS];
DECLARE_PER_CPU(struct pmutap_context *, pmutap_cpu_context);

static inline struct hlist_head *pmutap_context_bucket(const struct task_struct *task)
{
	return &pmutap_context_table[hash_32((unsigned long)task >> L1_CACHE_SHIFT, PMUTAP_CONTEXT_BITS)];
}

/* With interrupts off, or under rcu_read_lock().  The result may be dead by now. */
static inline struct pmutap_context *pmutap_context_find(const struct task_struct *task)
{
	struct pmutap_context *ctx;

	hlist_for_each_entry_rcu(ctx, pmutap_context_bucket(task), hash, irqs_disabled())
		if (ctx->task == task)
			return ctx;
	return NULL;
}

/* For its owner: how long it has been on a CPU, as of @now by local_clock().  It is on this one. */
static inline u64 pmutap_context_time_here(const struct pmutap_context *ctx, u64 now)
{
	return ctx->time + now - ctx->stamp;
}

/* The same, whether or not it is on a CPU. */
static inline u64 pmutap_context_time(const struct pmutap_context *ctx, u64 now)
{
	return ctx->cpu < 0 ? ctx->time : pmutap_context_time_here(ctx, now);
}

/*
 * Finds or makes the context of @task, and takes a reference.  With @atomic it does not
 * sleep.  Returns NULL if memory is short.
 */
struct pmutap_context *pmutap_context_get(struct task_struct *task, bool atomic);
/* May be called anywhere but in an NMI or a context switch. */
void pmutap_context_put(struct pmutap_context *ctx);

/* For its owner: marks it dead, takes it out of the table, and drops the table's reference. */
void pmutap_context_remove(struct pmutap_context *ctx);

/*
 * Returns references to the task contexts that last ran on @cpu, or to all if @cpu is -1,
 * in an array that ends with NULL.  Returns NULL if memory is short.  Both calls may sleep.
 */
struct pmutap_context **pmutap_contexts_collect(int cpu);
void pmutap_contexts_release(struct pmutap_context **list);

/* Calls @visit, which may sleep, for every task context; or for none, and returns -ENOMEM. */
int pmutap_contexts_visit(void (*visit)(struct pmutap_context *ctx));

int pmutap_contexts_init(void);
void pmutap_contexts_exit(void);

#endif /* PMUTAP_COUNTER_CONTEXT_H */
