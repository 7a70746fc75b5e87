// SPDX-License-Identifier: GPL-2.0-only
/* This runs under the run queue's lock, at every context switch on the machine. */
#include "compat/sched.h"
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

/* Returns the time of the switch.  A sample may read the clock, and none may run backwards. */
static u64 before_switch(struct pmutap_cpu *cpu, struct task_struct *next, bool runnable)
{
	unsigned int needs = needs_of(cpu);

	if (needs & PMUTAP_NEED_SOFT)
		pmutap_soft_switch_out();
	if (needs & PMUTAP_NEED_SWITCH_RECORDS)
		pmutap_sideband_switch(PERF_RECORD_MISC_SWITCH_OUT |
				       (runnable ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0),
				       current, next);
	if (cpu->task && pmutap_off_cpu_active())
		return pmutap_off_cpu_switch_out(cpu->task, runnable);
	return local_clock();
}

static __always_inline void after_switch(struct pmutap_cpu *cpu, struct task_struct *next, u64 now)
{
	unsigned int needs = needs_of(cpu);

	if (needs & PMUTAP_NEED_CGROUP)
		pmutap_cgroups_follow(cpu->own, next, now);
	if (needs & PMUTAP_NEED_SOFT)
		pmutap_soft_switch_in(next, cpu->task && cpu->task->migrated);
	if (needs & PMUTAP_NEED_SWITCH_RECORDS)
		pmutap_sideband_switch(0, next, current);
	if (cpu->task && pmutap_off_cpu_active())
		pmutap_off_cpu_switch_in(cpu->task, now);
}

static noinline void switch_watched(struct pmutap_cpu *cpu, struct pmutap_context *in,
				    struct task_struct *next, bool runnable)
{
	u64 now;

	pmutap_cpu_own();
	now = before_switch(cpu, next, runnable);
	pmutap_context_switch(cpu, in, now);
	after_switch(cpu, next, now);
	pmutap_cpu_disown();
}

/*
 * An event that is linked to @in at this very moment misses the switch.  So it would have, had
 * it come a moment later.
 */
void pmutap_switch(void *unused, SCHED_SWITCH_PROTO)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);
	struct pmutap_context *in = pmutap_context_find(next);
	unsigned int needs = needs_of(cpu) | (in ? READ_ONCE(in->needs) : 0);

	if (!needs && !in && !cpu->task)
		return;
	if (unlikely(needs || pmutap_off_cpu_active()))
		switch_watched(cpu, in, next,
			       preempt || SCHED_SWITCH_PREV_RUNS || pmutap_task_state(prev) == TASK_RUNNING);
	else
		pmutap_context_switch_unowned(cpu, in);
}
