/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COUNTER_CONTEXT_H
#define PMUTAP_COUNTER_CONTEXT_H

#include <linux/hash.h>
#include <linux/rculist.h>

#include "cpu/command.h"
#include "event/event.h"

#define PMUTAP_CONTEXT_BITS	13

extern struct hlist_head pmutap_context_table[1 << PMUTAP_CONTEXT_BITS];
DECLARE_PER_CPU(struct pmutap_context *, pmutap_cpu_context);

/* With interrupts off, or under rcu_read_lock().  The result may be dead by now. */
static inline struct pmutap_context *pmutap_context_find(const struct task_struct *task)
{
	struct hlist_head *bucket = &pmutap_context_table[hash_ptr(task, PMUTAP_CONTEXT_BITS)];
	struct pmutap_context *ctx;

	hlist_for_each_entry_rcu(ctx, bucket, hash, irqs_disabled())
		if (ctx->task == task)
			return ctx;
	return NULL;
}

/* Finds or makes the context of @task, and takes a reference.  NULL if memory is short. */
struct pmutap_context *pmutap_context_get(struct task_struct *task, bool atomic);
/* Any context but an NMI or a switch. */
void pmutap_context_put(struct pmutap_context *ctx);

/* For its holder: marks it dead, and takes it out of the table with that one's reference. */
void pmutap_context_remove(struct pmutap_context *ctx);

/* Starts a wait for a task that is not on a CPU, as far as can be told from outside. */
void pmutap_context_guess_wait(struct pmutap_context *ctx);

/*
 * References to the task contexts that last ran on @cpu, or to all if that is
 * -1, ended by NULL.  Returns NULL if memory is short.  Both may sleep.
 */
struct pmutap_context **pmutap_contexts_collect(int cpu);
void pmutap_contexts_release(struct pmutap_context **list);

/* Calls @visit, which may sleep, for every task context; or for none, and returns -ENOMEM. */
int pmutap_contexts_visit(void (*visit)(struct pmutap_context *ctx));

/*
 * Runs @fn as the holder of @ctx if that needs no other CPU, and returns -1.
 * Otherwise returns the CPU that the context is on.
 */
int pmutap_context_try(struct pmutap_context *ctx, pmutap_command_fn *fn, void *arg);

/* A call that has gone to another CPU, which the context may have left by then. */
struct pmutap_context_call {
	struct pmutap_command command;
	struct pmutap_context *ctx;
	pmutap_command_fn *fn;
	void *arg;
	int cpu;
};

/* Under cpus_read_lock(); @call->ctx, fn, arg and cpu are set.  The wait follows the context. */
void pmutap_context_submit(struct pmutap_context_call *call);
void pmutap_context_wait(struct pmutap_context_call *call);

/* Runs @fn as the holder of @ctx, wherever that is.  May sleep, and take cpus_read_lock(). */
void pmutap_context_call(struct pmutap_context *ctx, pmutap_command_fn *fn, void *arg);

int pmutap_contexts_init(void);
void pmutap_contexts_exit(void);

#endif /* PMUTAP_COUNTER_CONTEXT_H */
