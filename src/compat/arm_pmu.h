/* SPDX-License-Identifier: GPL-2.0-only */
/* What sharing the PMU assumes of the kernel's own driver; see source/arm/share.c. */
#ifndef PMUTAP_COMPAT_ARM_PMU_H
#define PMUTAP_COMPAT_ARM_PMU_H

#include <linux/perf/arm_pmu.h>

#include "compat/kernel.h"

#ifdef KERNEL_HAS_ARM_PMU_BRANCH_USERS
#define LAST_KNOWN_HW_EVENTS_FIELD	branch_users
#else
#define LAST_KNOWN_HW_EVENTS_FIELD	irq
#endif

/*
 * Whether the driver's per-CPU state is no larger than in 7.3.  One that keeps more may
 * use the bits that we set in its map in ways that we do not know.
 */
#define PMUTAP_ARM_PMU_IS_KNOWN \
	(sizeof(struct pmu_hw_events) == \
	 ALIGN(offsetofend(struct pmu_hw_events, LAST_KNOWN_HW_EVENTS_FIELD), sizeof(long)))

/*
 * Whether a bit of used_mask may be set without an event beside it, on a PMU of this
 * @version.  From 6.13 on, the driver follows those event pointers on a PMUv3.9, which
 * is version 9.  We take 6.12's cntr_mask as the sign of such a driver, since the build
 * stops below if that probe is wrong.
 */
static inline bool pmutap_arm_pmu_can_share(unsigned int version)
{
	return PMUTAP_ARM_PMU_IS_KNOWN && !(IS_ENABLED(KERNEL_HAS_ARM_PMU_CNTR_MASK) && version >= 9);
}

/*
 * The driver's index for a counter.  6.12 made it the hardware's number;
 * before, the cycle counter (31) came first and the rest moved up.
 */
static inline unsigned int pmutap_arm_pmu_index(unsigned int counter)
{
#ifdef KERNEL_HAS_ARM_PMU_CNTR_MASK
	return counter;
#else
	BUILD_BUG_ON(!sizeof_field(struct arm_pmu, num_events));
	return (counter + 1) % 32;
#endif
}

/* Newer drivers know of cores whose cycle counter also runs while they are idle. */
static inline bool pmutap_arm_pmu_avoids_cycle_counter(const struct arm_pmu *pmu)
{
#if defined(KERNEL_HAS_ARM_PMU_AVOID_PMCCNTR)
	return pmu->avoid_pmccntr;
#elif defined(KERNEL_HAS_ARM_PMU_HAS_SMT)
	return pmu->has_smt;
#else
	return false;
#endif
}

#endif /* PMUTAP_COMPAT_ARM_PMU_H */
