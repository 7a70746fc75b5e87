// SPDX-License-Identifier: GPL-2.0-only
/* This runs under the run queue's lock, at every context switch on the machine. */
#include "counter/context.h"
#include "cpu/owner.h"
#include "sched/cgroup.h"
#include "sched/schedule.h"
#include "source/soft.h"
#include "task/sideband.h"
#include "task/switch.h"
#include "wall/off_cpu.h"

static unsigned int needs_of(const struct pmutap_cpu *cpu)
{
	return (cpu->own ? cpu->own->needs : 0) | (cpu->task ? cpu->task->needs : 0);
}

static noinline void before_switch(struct pmutap_cpu *cpu, struct task_struct *next, bool runnable)
{
	unsigned int needs = needs_of(cpu);

	if (needs & PMUTAP_NEED_SOFT)
		pmutap_soft_switch_out();
	if (needs & PMUTAP_NEED_SWITCH_RECORDS)
		pmutap_sideband_switch(PERF_RECORD_MISC_SWITCH_OUT |
				       (runnable ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0),
				       current, next);
	if (cpu->task && pmutap_off_cpu_active())
		pmutap_off_cpu_switch_out(cpu->task, runnable);
}

static noinline void after_switch(struct pmutap_cpu *cpu, struct task_struct *next, bool migrated,
				  u64 now, u64 waited_until)
{
	unsigned int needs = needs_of(cpu);

	if (needs & PMUTAP_NEED_CGROUP)
		pmutap_cgroups_follow(cpu->own, next, now);
	if (needs & PMUTAP_NEED_SOFT)
		pmutap_soft_switch_in(next, migrated);
	if (needs & PMUTAP_NEED_SWITCH_RECORDS)
		pmutap_sideband_switch(0, next, current);
	if (cpu->task && waited_until)
		pmutap_off_cpu_switch_in(cpu->task, waited_until);
}

static noinline void switch_contexts(struct pmutap_cpu *cpu, struct pmutap_context *in,
				     struct task_struct *next, bool runnable)
{
	bool migrated = in && READ_ONCE(in->last_cpu) != smp_processor_id();
	bool waits = pmutap_off_cpu_active();
	u64 now, waited_until = 0;

	pmutap_cpu_own();
	if (unlikely(needs_of(cpu) || waits))
		before_switch(cpu, next, runnable);

	/* Before the next task's period starts, or part of the switch would be charged twice. */
	if (unlikely(waits))
		waited_until = ktime_get_mono_fast_ns();
	/* Only now: a sample of the switch may have read the clock, and none may run backwards. */
	now = local_clock();
	if (cpu->task)
		pmutap_context_leave(cpu, cpu->task, now);
	if (in)
		pmutap_context_enter(cpu, in, now);

	if (unlikely(needs_of(cpu) || waits))
		after_switch(cpu, next, migrated, now, waited_until);
	pmutap_cpu_disown();
}

void pmutap_switch(struct task_struct *next, bool runnable)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);
	struct pmutap_context *in = pmutap_context_find(next);

	if (in || cpu->task || (cpu->own && cpu->own->needs))
		switch_contexts(cpu, in, next, runnable);
}
