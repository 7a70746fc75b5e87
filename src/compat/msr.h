/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_MSR_H
#define PMUTAP_COMPAT_MSR_H

#include <asm/msr.h>
#include <asm/processor.h>

#include "compat/kernel.h"

#ifdef KERNEL_HAS_CPUID_API
#include <asm/cpuid/api.h>
#endif

/* AMD's PerfMonV2, which the kernel knows since 5.19. */
#ifndef MSR_AMD64_PERF_CNTR_GLOBAL_CTL
#define MSR_AMD64_PERF_CNTR_GLOBAL_CTL		0xc0000301
#define MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR	0xc0000302
#endif

/* Older kernels have a name for this bit only inside KVM. */
#ifndef PERF_CAP_FW_WRITES
#define PERF_CAP_FW_WRITES	BIT_ULL(13)
#endif

/* 6.16 renamed these. */
#ifndef KERNEL_HAS_RDMSRQ
#define rdmsrq		rdmsrl
#define rdmsrq_safe	rdmsrl_safe
#define wrmsrq		wrmsrl
#define wrmsrq_safe	wrmsrl_safe
#endif

/* The same release changed the arguments of rdpmc(). */
static inline u64 pmutap_rdpmc(unsigned int index)
{
#ifdef rdpmcl
	u64 value;

	rdpmcl(index, value);
	return value;
#else
	return rdpmc(index);
#endif
}

#endif /* PMUTAP_COMPAT_MSR_H */
