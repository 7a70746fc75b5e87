/* SPDX-License-Identifier: GPL-2.0-only */
/* Every access to the performance monitoring hardware: the calling CPU's, with interrupts off. */
#ifndef PMUTAP_SOURCE_X86_REGS_H
#define PMUTAP_SOURCE_X86_REGS_H

#include <linux/types.h>

#include <asm/apic.h>

#include "compat/cpuid.h"
#include "compat/msr.h"

/* The bit in its CPUID register of an X86_FEATURE_* that the kernel does not renumber. */
#define PMUTAP_CPUID_BIT(feature)	BIT((feature) % 32)

struct pmutap_cpuid {
	u32 eax, ebx, ecx, edx;
};

static inline struct pmutap_cpuid pmutap_x86_cpuid(u32 leaf, u32 subleaf)
{
	struct pmutap_cpuid id;

	cpuid_count(leaf, subleaf, &id.eax, &id.ebx, &id.ecx, &id.edx);
	return id;
}

static inline u64 pmutap_x86_read(u32 msr)
{
	u64 value;

	rdmsrq(msr, value);
	return value;
}

static inline void pmutap_x86_write(u32 msr, u64 value)
{
	wrmsrq(msr, value);
}

/* These two are for a register that may not exist. */
static inline bool pmutap_x86_try_read(u32 msr, u64 *value)
{
	return !rdmsrq_safe(msr, value);
}

static inline bool pmutap_x86_try_write(u32 msr, u64 value)
{
	return !wrmsrq_safe(msr, value);
}

/* Quicker than through its MSR. */
static inline u64 pmutap_x86_read_counter(unsigned int index)
{
	return pmutap_rdpmc(index);
}

/* apic_read() and apic_write() became static calls that modules cannot link to. */
static inline u32 pmutap_x86_read_lvtpc(void)
{
	return apic->read(APIC_LVTPC);
}

static inline void pmutap_x86_write_lvtpc(u32 value)
{
	apic->write(APIC_LVTPC, value);
}

#endif /* PMUTAP_SOURCE_X86_REGS_H */
