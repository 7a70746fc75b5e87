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

/* A register's number is part of the instruction, and selecting one costs a barrier. */
#define FOR_EVENT_COUNTERS(X) \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) \
	X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30)

#define READ_COUNTER(n)		case n: value = read_sysreg(pmevcntr##n##_el0); break;
#define WRITE_COUNTER(n)	case n: write_sysreg(value, pmevcntr##n##_el0); break;
#define WRITE_TYPE(n)		case n: write_sysreg(value, pmevtyper##n##_el0); break;

static __always_inline u32 pmu_read_counter(unsigned int counter)
{
	u32 value = 0;

	if (likely(counter == CYCLE_COUNTER))
		return read_sysreg(pmccntr_el0);
	switch (counter) {
	FOR_EVENT_COUNTERS(READ_COUNTER)
	}
	return value;
}

static __always_inline void pmu_write_counter(unsigned int counter, u64 value)
{
	if (likely(counter == CYCLE_COUNTER)) {
		write_sysreg(value, pmccntr_el0);
		return;
	}
	switch (counter) {
	FOR_EVENT_COUNTERS(WRITE_COUNTER)
	}
}

static __always_inline void pmu_write_type(unsigned int counter, u64 value)
{
	if (likely(counter == CYCLE_COUNTER)) {
		write_sysreg(value & ~PMEVTYPER_EVENT, pmccfiltr_el0);
		return;
	}
	switch (counter) {
	FOR_EVENT_COUNTERS(WRITE_TYPE)
	}
}

static __always_inline void pmu_set_running(bool running)
{
	u64 pmcr = read_sysreg(pmcr_el0);

	if (!!(pmcr & PMCR_ENABLE) != running)
		write_sysreg(pmcr ^ PMCR_ENABLE, pmcr_el0);
}

#endif /* PMUTAP_SOURCE_ARM_REGS_H */
