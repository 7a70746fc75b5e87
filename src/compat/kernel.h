/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each header in this folder makes one facility look as it does on the newest kernel,
 * so that no other file has to ask which kernel this is.  Vendors backport, so these
 * headers do not test the version either.  The build tries each line of probes.list
 * against the kernel, and writes a KERNEL_HAS_* macro to kernel_has.h for each that
 * holds.
 */
#ifndef PMUTAP_COMPAT_KERNEL_H
#define PMUTAP_COMPAT_KERNEL_H

#include <linux/version.h>

#include "kernel_has.h"

#if KERNEL_VERSION(5, 10, 0) > LINUX_VERSION_CODE
#error "pmutap needs Linux 5.10 or later"
#endif
#if !defined(CONFIG_ARM64) && !defined(CONFIG_X86_64)
#error "pmutap runs on arm64 and x86-64 only"
#endif
#if !defined(CONFIG_TRACEPOINTS) || !defined(CONFIG_KPROBES) || !defined(CONFIG_PERF_EVENTS) || \
	!defined(CONFIG_HIGH_RES_TIMERS) || !defined(CONFIG_SMP) || !defined(CONFIG_PROC_FS)
#error "pmutap needs a kernel with TRACEPOINTS, KPROBES, PERF_EVENTS, HIGH_RES_TIMERS, SMP and PROC_FS"
#endif

#endif /* PMUTAP_COMPAT_KERNEL_H */
