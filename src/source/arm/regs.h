/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMUv3 registers.  Counters have their bit numbers: 0 to 30, and 31 for cycles. */
#ifndef PMUTAP_SOURCE_ARM_REGS_H
#define PMUTAP_SOURCE_ARM_REGS_H

#include <asm/barrier.h>
#include <asm/sysreg.h>

#include "compat/arm_pmuv3.h"

#define NR_COUNTERS	(ARMV8_PMU_CYCLE_IDX + 1)

/* In PMUSERENR: user space may read every counter. */
#define PMUSERENR_READ	(ARMV8_PMU_USERENR_CR | ARMV8_PMU_USERENR_ER)

/*
 * A register's number is part of the instruction, and selecting one at run time costs
 * a barrier.  So @access is expanded for each; the compiler makes that a search.
 */
#define ON_1(counter, access, n) do { \
	if ((counter) == n) \
		access(n); \
} while (0)
#define ON_10(counter, access, tens) do { \
	ON_1(counter, access, tens##0); ON_1(counter, access, tens##1); \
	ON_1(counter, access, tens##2); ON_1(counter, access, tens##3); \
	ON_1(counter, access, tens##4); ON_1(counter, access, tens##5); \
	ON_1(counter, access, tens##6); ON_1(counter, access, tens##7); \
	ON_1(counter, access, tens##8); ON_1(counter, access, tens##9); \
} while (0)
#define ON_EVENT_COUNTER(counter, access) do { \
	ON_10(counter, access, /* no tens */); \
	ON_10(counter, access, 1); \
	ON_10(counter, access, 2); \
	ON_1(counter, access, 30); \
} while (0)

#define READ_COUNTER(n)		(value = read_sysreg(pmevcntr##n##_el0))
#define WRITE_COUNTER(n)	write_sysreg(value, pmevcntr##n##_el0)
#define WRITE_TYPE(n)		write_sysreg(value, pmevtyper##n##_el0)

static __always_inline u32 pmu_read_counter(unsigned int counter)
{
	u32 value = 0;

	if (likely(counter == ARMV8_PMU_CYCLE_IDX))
		return read_sysreg(pmccntr_el0);
	ON_EVENT_COUNTER(counter, READ_COUNTER);
	return value;
}

static __always_inline void pmu_write_counter(unsigned int counter, u64 value)
{
	if (likely(counter == ARMV8_PMU_CYCLE_IDX))
		write_sysreg(value, pmccntr_el0);
	else
		ON_EVENT_COUNTER(counter, WRITE_COUNTER);
}

static __always_inline void pmu_write_type(unsigned int counter, u64 value)
{
	if (likely(counter == ARMV8_PMU_CYCLE_IDX))
		write_sysreg(value & ~ARMV8_PMU_EVTYPE_EVENT, pmccfiltr_el0);
	else
		ON_EVENT_COUNTER(counter, WRITE_TYPE);
}

static __always_inline void pmu_set_running(bool running)
{
	u64 pmcr = read_sysreg(pmcr_el0);

	if (!!(pmcr & ARMV8_PMU_PMCR_E) != running)
		write_sysreg(pmcr ^ ARMV8_PMU_PMCR_E, pmcr_el0);
}

#endif /* PMUTAP_SOURCE_ARM_REGS_H */
