/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMUv3 registers.  Counters have their bit numbers: 0 to 30, and 31 for cycles. */
#ifndef PMUTAP_SOURCE_ARM_REGS_H
#define PMUTAP_SOURCE_ARM_REGS_H

#include <linux/bits.h>
#include <asm/barrier.h>
#include <asm/sysreg.h>

#define CYCLE_COUNTER		31
#define NR_COUNTERS		32

#define PMCR_ENABLE		BIT(0)
#define PMCR_LONG_CYCLES	BIT(6)
#define PMCR_NR_COUNTERS	GENMASK(15, 11)

#define PMEVTYPER_EVENT		GENMASK(15, 0)
#define PMEVTYPER_WITH_EL2	BIT(27)
#define PMEVTYPER_NO_EL0	BIT(30)
#define PMEVTYPER_NO_EL1	BIT(31)

#define PMUSERENR_READ		(BIT(2) | BIT(3))

#define DFR0_PMU_VERSION	GENMASK(11, 8)
#define PMU_VERSION_PRIVATE	0xf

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

	if (likely(counter == CYCLE_COUNTER))
		return read_sysreg(pmccntr_el0);
	ON_EVENT_COUNTER(counter, READ_COUNTER);
	return value;
}

static __always_inline void pmu_write_counter(unsigned int counter, u64 value)
{
	if (likely(counter == CYCLE_COUNTER))
		write_sysreg(value, pmccntr_el0);
	else
		ON_EVENT_COUNTER(counter, WRITE_COUNTER);
}

static __always_inline void pmu_write_type(unsigned int counter, u64 value)
{
	if (likely(counter == CYCLE_COUNTER))
		write_sysreg(value & ~PMEVTYPER_EVENT, pmccfiltr_el0);
	else
		ON_EVENT_COUNTER(counter, WRITE_TYPE);
}

static __always_inline void pmu_set_running(bool running)
{
	u64 pmcr = read_sysreg(pmcr_el0);

	if (!!(pmcr & PMCR_ENABLE) != running)
		write_sysreg(pmcr ^ PMCR_ENABLE, pmcr_el0);
}

#endif /* PMUTAP_SOURCE_ARM_REGS_H */
