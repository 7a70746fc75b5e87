/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every access to the performance monitoring hardware, always of the calling
 * CPU and with interrupts off.  These are out of line so that the tests can
 * link the rest of the driver, unchanged, against a model.
 */
#ifndef PMUTAP_SOURCE_X86_REGS_H
#define PMUTAP_SOURCE_X86_REGS_H

#include <linux/types.h>

struct pmutap_cpuid {
	u32 eax, ebx, ecx, edx;
};

struct pmutap_cpuid pmutap_x86_cpuid(u32 leaf, u32 subleaf);

u64 pmutap_x86_read(u32 msr);
void pmutap_x86_write(u32 msr, u64 value);
/* For a register that may not exist. */
bool pmutap_x86_try_read(u32 msr, u64 *value);
bool pmutap_x86_try_write(u32 msr, u64 value);
/* Quicker than through its MSR. */
u64 pmutap_x86_read_counter(unsigned int index);

u32 pmutap_x86_read_lvtpc(void);
void pmutap_x86_write_lvtpc(u32 value);

/* The type number that perf gave a hybrid part's small cores, or zero.  Sleeps. */
u32 pmutap_x86_small_core_type(void);

#endif /* PMUTAP_SOURCE_X86_REGS_H */
