/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's names for x86 CPU models, and for CPUID's leaves and bits. */
#ifndef PMUTAP_COMPAT_CPUID_H
#define PMUTAP_COMPAT_CPUID_H

#include <linux/perf_event.h>
#include <asm/cpu_device_id.h>
#include <asm/cpufeatures.h>
#include <asm/intel-family.h>

/* The number of a model of family 6.  The names since 6.10 hold the vendor and family too. */
#ifdef INTEL_FAM6_HASWELL
#define PMUTAP_INTEL_MODEL(name)	INTEL_FAM6_##name
#else
#define PMUTAP_INTEL_MODEL(name)	VFM_MODEL(INTEL_##name)
#endif

/* These came after 5.10. */
#ifndef X86_FEATURE_ARCH_PERFMON_EXT
#define X86_FEATURE_ARCH_PERFMON_EXT	(12 * 32 + 8)
#endif
#ifndef X86_FEATURE_RTM_ALWAYS_ABORT
#define X86_FEATURE_RTM_ALWAYS_ABORT	(18 * 32 + 11)
#endif
#ifndef X86_FEATURE_HYBRID_CPU
#define X86_FEATURE_HYBRID_CPU		(18 * 32 + 15)
#endif
#ifndef ARCH_PERFMON_EXT_LEAF
#define ARCH_PERFMON_EXT_LEAF		0x23
#endif
#ifndef EXT_PERFMON_DEBUG_FEATURES
#define EXT_PERFMON_DEBUG_FEATURES	0x80000022
#endif

#endif /* PMUTAP_COMPAT_CPUID_H */
