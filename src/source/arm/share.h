/* SPDX-License-Identifier: GPL-2.0-only */
/* Sharing the PMU with the kernel's own, "built-in" driver.  share.c explains how. */
#ifndef PMUTAP_SOURCE_ARM_SHARE_H
#define PMUTAP_SOURCE_ARM_SHARE_H

#include <linux/irqreturn.h>
#include <linux/percpu.h>

#include "compat/arm_pmu.h"

/* The operations of that driver that we intercept. */
struct pmutap_builtin_ops {
	irqreturn_t (*handle_irq)(struct arm_pmu *pmu);
	void (*start)(struct arm_pmu *pmu);
	int (*get_event_idx)(struct pmu_hw_events *hw_events, struct perf_event *event);
};

/* The built-in driver of one CPU; all zero if it has none. */
struct pmutap_builtin {
	unsigned long *used;		/* its map of busy counters */
	u32 off_limits;			/* counters that we must leave alone */
	int type;			/* its number in perf_event_attr */
};

DECLARE_PER_CPU(struct pmutap_builtin, pmutap_builtin);

/* Looks for the driver of @cpu, which is online and has a PMUv3.  May sleep. */
int pmutap_share_find(unsigned int cpu);
/* Likewise among the drivers found so far, without sleeping.  ACPI assigns CPUs as they come. */
void pmutap_share_adopt(unsigned int cpu);

/* Whether every driver found so far can have counters taken from it. */
bool pmutap_share_is_safe(void);

/*
 * Beginning puts @ops in place of each driver's own operations, and ending puts those
 * back.  @ops must pass each call on, through the next three functions.
 */
void pmutap_share_begin(const struct pmutap_builtin_ops *ops);
void pmutap_share_end(void);

/* These call the driver's own operations. */
irqreturn_t pmutap_share_handle_irq(struct arm_pmu *pmu);
void pmutap_share_start(struct arm_pmu *pmu);
int pmutap_share_get_event_idx(struct pmu_hw_events *hw_events, struct perf_event *event);
/* Whether that call is for this CPU's counters, and not a trial on a scratch copy. */
bool pmutap_share_is_live(const struct pmu_hw_events *hw_events);

/* For the CPU's owner: marks a counter busy in the driver's map, or returns false if it is. */
static inline bool pmutap_share_claim(unsigned int counter)
{
	unsigned long *used = raw_cpu_read(pmutap_builtin.used);

	return !used || !test_and_set_bit(pmutap_arm_pmu_index(counter), used);
}

static inline void pmutap_share_release(unsigned int counter)
{
	unsigned long *used = raw_cpu_read(pmutap_builtin.used);

	if (used)
		clear_bit(pmutap_arm_pmu_index(counter), used);
}

/* How many counters the driver of @cpu has marked busy at this moment, ours included. */
unsigned int pmutap_share_busy(unsigned int cpu);

#endif /* PMUTAP_SOURCE_ARM_SHARE_H */
