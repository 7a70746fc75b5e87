// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>

#include "counter/context.h"
#include "counter/context_call.h"
#include "cpu/command.h"
#include "cpu/owner.h"

/* For a CPU's owner.  Returns -1 if @fn has run, or else the CPU that the context is on. */
static __always_inline int own_and_run(struct pmutap_context *ctx, pmutap_command_fn *fn, void *arg)
{
	int cpu;

	pmutap_assert_owner();
	/* Only this CPU can make that true, or make it false again. */
	if (READ_ONCE(ctx->cpu) == smp_processor_id()) {
		fn(arg);
		return -1;
	}

	raw_spin_lock(&ctx->lock);
	/* Pairs with the release in pmutap_context_leave(). */
	cpu = smp_load_acquire(&ctx->cpu);
	if (cpu < 0)
		fn(arg);
	raw_spin_unlock(&ctx->lock);
	return cpu;
}

int pmutap_context_try(struct pmutap_context *ctx, pmutap_command_fn *fn, void *arg)
{
	unsigned long flags;
	int cpu;

	local_irq_save(flags);
	pmutap_cpu_own();
	cpu = own_and_run(ctx, fn, arg);
	if (cpu < 0)
		pmutap_command_count_local();
	pmutap_cpu_disown();
	local_irq_restore(flags);
	return cpu;
}

static void run_call(void *arg)
{
	struct pmutap_context_call *call = arg;

	call->cpu = own_and_run(call->ctx, call->fn, call->arg);
}

/* A CPU that went offline has let go of its contexts, so this one will do. */
void pmutap_context_submit(struct pmutap_context_call *call)
{
	pmutap_command_submit(&call->command,
			      cpu_online(call->cpu) ? call->cpu : raw_smp_processor_id(),
			      run_call, call);
}

void pmutap_context_wait(struct pmutap_context_call *call)
{
	for (;;) {
		pmutap_command_wait(&call->command);
		if (call->cpu < 0)
			return;
		pmutap_context_submit(call);
	}
}

static noinline void call_remotely(struct pmutap_context *ctx, pmutap_command_fn *fn, void *arg,
				   int cpu)
{
	struct pmutap_context_call call = { .ctx = ctx, .fn = fn, .arg = arg, .cpu = cpu };

	cpus_read_lock();
	pmutap_context_submit(&call);
	pmutap_context_wait(&call);
	cpus_read_unlock();
}

void pmutap_context_call(struct pmutap_context *ctx, pmutap_command_fn *fn, void *arg)
{
	int cpu = pmutap_context_try(ctx, fn, arg);

	if (cpu >= 0)
		call_remotely(ctx, fn, arg, cpu);
}
