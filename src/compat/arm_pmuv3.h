/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's names for the PMUv3's events and register fields. */
#ifndef PMUTAP_COMPAT_ARM_PMUV3_H
#define PMUTAP_COMPAT_ARM_PMUV3_H

#include <linux/bits.h>
#include <linux/perf_event.h>
#include <asm/sysreg.h>

#include "compat/kernel.h"

/* 6.4 moved them here from <asm/perf_event.h>. */
#ifdef KERNEL_HAS_ARM_PMUV3_HEADER
#include <linux/perf/arm_pmuv3.h>
#endif

/* 6.12 named the cycle counter's bit. */
#ifndef ARMV8_PMU_CYCLE_IDX
#define ARMV8_PMU_CYCLE_IDX	31
#endif

/* 6.8 made one mask of a mask and a shift. */
#ifndef ARMV8_PMU_PMCR_N
#define ARMV8_PMU_PMCR_N	(ARMV8_PMU_PMCR_N_MASK << ARMV8_PMU_PMCR_N_SHIFT)
#endif

/* 6.1 renamed the fields of the ID registers. */
#ifndef ID_AA64DFR0_EL1_PMUVer_MASK
#define ID_AA64DFR0_EL1_PMUVer_MASK	(0xfUL << ID_AA64DFR0_PMUVER_SHIFT)
#define ID_AA64DFR0_EL1_PMUVer_IMP_DEF	ID_AA64DFR0_PMUVER_IMP_DEF
#endif

#endif /* PMUTAP_COMPAT_ARM_PMUV3_H */
