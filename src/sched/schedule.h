/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Starting and stopping counters as their contexts enter and leave a CPU.  Two contexts
 * can be on a CPU at once: its own, and that of the task that it runs.
 */
#ifndef PMUTAP_SCHED_SCHEDULE_H
#define PMUTAP_SCHED_SCHEDULE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#include "counter/counter.h"

/* What runs on one CPU.  Only that CPU's owner may use it. */
struct pmutap_cpu {
	struct pmutap_context *own;	/* the CPU's context, while it is online */
	struct pmutap_context *task;	/* the running task's, if it has one */
	bool up;			/* online and not suspended, so meters may run */
	bool exclusive;			/* a group with attr.exclusive is on the PMU */
	unsigned int nr_hardware;	/* groups that are on the PMU */
	struct hrtimer rotation;	/* ends a turn, while groups are multiplexed */
	struct irq_work spent;		/* see pmutap_counter_spend() */
};

DECLARE_PER_CPU(struct pmutap_cpu, pmutap_cpu);

/* Each of this CPU's two contexts that is there. */
#define pmutap_for_each_context(ctx, cpu) \
	for (struct pmutap_context *ctx = (cpu)->own ?: (cpu)->task; ctx; \
	     ctx = ctx == (cpu)->task ? NULL : (cpu)->task)

/*
 * For the CPU's owner, who owns the context from entering to leaving.  These start and
 * stop its counters.  Entering fails if the context has died since it was found.
 */
bool pmutap_context_enter(struct pmutap_cpu *cpu, struct pmutap_context *ctx, u64 now);
void pmutap_context_leave(struct pmutap_cpu *cpu, struct pmutap_context *ctx, u64 now);
/* The running task's context leaves, if there is one, and @in enters, unless it is NULL. */
void pmutap_context_switch(struct pmutap_cpu *cpu, struct pmutap_context *in, u64 now);
/* The same, now, for a caller with interrupts off that is not the CPU's owner. */
void pmutap_context_switch_unowned(struct pmutap_cpu *cpu, struct pmutap_context *in);

/*
 * For the CPU's owner: the running task's context, or NULL.  One that was made while
 * the task ran enters the CPU now.
 */
struct pmutap_context *pmutap_current_context(void);

/* For the owner of a group's context, before and after any change to the group. */
void pmutap_group_pause(struct pmutap_counter *leader, u64 now);
void pmutap_group_resume(struct pmutap_counter *leader, u64 now);

/* The "evict" callback of struct pmutap_meter. */
bool pmutap_counter_evict(struct pmutap_meter *meter);

/* Its last overflow under PERF_EVENT_IOC_REFRESH has come: disables it soon.  Safe in an NMI. */
void pmutap_counter_spend(struct pmutap_counter *counter);

/* For struct pmutap_power_ops. */
void pmutap_schedule_online(void);
void pmutap_schedule_up(void);
void pmutap_schedule_down(void);
void pmutap_schedule_offline(bool suspending);
void pmutap_schedule_dead(unsigned int cpu);

int pmutap_schedule_init(void);
void pmutap_schedule_exit(void);

#endif /* PMUTAP_SCHED_SCHEDULE_H */
