/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_TIMEKEEPING_H
#define PMUTAP_COMPAT_TIMEKEEPING_H

#include <linux/ktime.h>

#include "compat/kernel.h"

/* Before 5.19 an NMI cannot read CLOCK_TAI. */
#define PMUTAP_HAVE_TAI_CLOCK	IS_ENABLED(KERNEL_HAS_TAI_FAST)

#ifdef KERNEL_HAS_TAI_FAST
#define PMUTAP_TAI_CLOCK	ktime_get_tai_fast_ns
#else
#define PMUTAP_TAI_CLOCK	NULL
#endif

#endif /* PMUTAP_COMPAT_TIMEKEEPING_H */
