/* SPDX-License-Identifier: GPL-2.0-only */
/* Running meters on the counters of an Arm PMUv3. */
#ifndef PMUTAP_SOURCE_ARM_COUNTERS_H
#define PMUTAP_SOURCE_ARM_COUNTERS_H

#include <linux/irq_work.h>
#include <linux/irqreturn.h>

#include "source/arm/regs.h"
#include "source/source.h"

struct arm_pmu;
struct pmu_hw_events;

/*
 * A PMUv3 configuration: config->code is the value of PMEVTYPER, and
 * config->aux holds these.
 */
#define PMUV3_AUX_TYPE		GENMASK_ULL(31, 0)	/* only this driver's CPUs, if not zero */
#define PMUV3_AUX_COMMON	BIT_ULL(32)		/* only CPUs whose PMCEID lists it */

/*
 * One CPU's PMU.  Only the CPU's owner may change it, but any CPU may read which
 * counters and events it has.
 */
struct pmutap_pmuv3 {
	u32 held;			/* the counters that are ours */
	u32 present;			/* those that it has; zero without a PMUv3 */
	u64 implemented;		/* the common events that it has */
	bool own_irq;			/* no built-in driver has its interrupt; we do */
	bool user_access;
	bool asleep;
	struct irq_work missed;
	struct pmutap_meter *meters[NR_COUNTERS];
};

DECLARE_PER_CPU(struct pmutap_pmuv3, pmutap_pmuv3);

/* The counters of @cpu that can count this. */
u32 pmutap_pmuv3_usable(const struct pmutap_config *config, unsigned int cpu);

/* The source's operations of the same names. */
void pmutap_pmuv3_cpu_up(void);
int pmutap_pmuv3_start(struct pmutap_meter *meter, u64 now);
void pmutap_pmuv3_stop(struct pmutap_meter *meter, u64 now);
void pmutap_pmuv3_update(struct pmutap_meter *meter, u64 now);
void pmutap_pmuv3_user_access(bool allow);

/*
 * The first is the interrupt handler when no built-in driver has the PMU.  The others
 * take the place of that driver's operations; see share.c.
 */
irqreturn_t pmutap_pmuv3_own_irq(int irq, void *cookie);
irqreturn_t pmutap_pmuv3_shared_irq(struct arm_pmu *builtin);
void pmutap_pmuv3_shared_start(struct arm_pmu *builtin);
int pmutap_pmuv3_shared_get_event_idx(struct pmu_hw_events *hw_events, struct perf_event *event);

int pmutap_pmuv3_counters_init(void);
void pmutap_pmuv3_counters_exit(void);

#endif /* PMUTAP_SOURCE_ARM_COUNTERS_H */
