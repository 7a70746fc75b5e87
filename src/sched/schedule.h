/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_SCHED_SCHEDULE_H
#define PMUTAP_SCHED_SCHEDULE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#include "counter/counter.h"

/* What runs on one CPU.  It belongs to that CPU's owner. */
struct pmutap_cpu {
	struct pmutap_context *own;	/* the CPU's context, while it is online */
	struct pmutap_context *task;	/* the running task's, if it has one */
	bool up;			/* meters may run */
	bool exclusive;			/* such a group has the hardware */
	unsigned int nr_hardware;	/* groups that have some of it */
	struct hrtimer rotation;
	struct irq_work spent;
};

DECLARE_PER_CPU(struct pmutap_cpu, pmutap_cpu);

/* Each of this CPU's two contexts that is there. */
#define pmutap_for_each_context(ctx, cpu) \
	for (struct pmutap_context *ctx = (cpu)->own ?: (cpu)->task; ctx; \
	     ctx = ctx == (cpu)->task ? NULL : (cpu)->task)

/* For the CPU's owner.  Entering fails if the context has died since it was found. */
bool pmutap_context_enter(struct pmutap_cpu *cpu, struct pmutap_context *ctx, u64 now);
void pmutap_context_leave(struct pmutap_cpu *cpu, struct pmutap_context *ctx, u64 now);

/* Likewise.  The running task's context, entered now if it is new; or NULL. */
struct pmutap_context *pmutap_current_context(void);

/* For the holder of a group's context, before and after any change to the group. */
void pmutap_group_pause(struct pmutap_counter *leader, u64 now);
void pmutap_group_resume(struct pmutap_counter *leader, u64 now);

/* A meter's evict callback. */
bool pmutap_counter_evict(struct pmutap_meter *meter);

/* Has a running counter switched off as soon as can be.  Safe in an NMI. */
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
