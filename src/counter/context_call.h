/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Running a function as the owner of a context.  If the context is on this CPU or on
 * none, the function runs at once.  Otherwise it is sent to that CPU as a command, and
 * sent on again if the context has moved by the time that it arrives.
 */
#ifndef PMUTAP_COUNTER_CONTEXT_CALL_H
#define PMUTAP_COUNTER_CONTEXT_CALL_H

#include "counter/context.h"
#include "cpu/command.h"

/* A call that has been sent to another CPU. */
struct pmutap_context_call {
	struct pmutap_command command;
	struct pmutap_context *ctx;
	pmutap_command_fn *fn;
	void *arg;
	int cpu;
};

/* Runs @fn as the owner of @ctx, wherever that is.  May sleep, and take cpus_read_lock(). */
void pmutap_context_call(struct pmutap_context *ctx, pmutap_command_fn *fn, void *arg);

/*
 * Runs @fn as the owner of @ctx if that needs no other CPU, and returns -1.  Otherwise
 * runs nothing, and returns the CPU that the context is on.  Does not sleep.
 */
int pmutap_context_try(struct pmutap_context *ctx, pmutap_command_fn *fn, void *arg);

/* The quickest case: runs @fn if @ctx is on this CPU, and returns whether it was.  Interrupts are on. */
static __always_inline bool pmutap_context_run_here(struct pmutap_context *ctx, pmutap_command_fn *fn,
						    void *arg)
{
	bool here;

	local_irq_disable();
	/* Only this CPU can make that true, or make it false again. */
	here = READ_ONCE(ctx->cpu) == smp_processor_id();
	if (likely(here)) {
		pmutap_cpu_own();
		fn(arg);
		pmutap_cpu_disown();
		pmutap_command_count_local();
	}
	local_irq_enable();
	return here;
}

/*
 * The two halves of a call, so that many can be under way at once.  The caller holds
 * cpus_read_lock(), and has filled in all of @call but its command.
 */
void pmutap_context_submit(struct pmutap_context_call *call);
void pmutap_context_wait(struct pmutap_context_call *call);

#endif /* PMUTAP_COUNTER_CONTEXT_CALL_H */
