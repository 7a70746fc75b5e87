/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_ISOLATION_H
#define PMUTAP_COMPAT_ISOLATION_H

#include <linux/sched/isolation.h>

#include "compat/kernel.h"

/* 5.18 made types of these flags. */
#ifndef KERNEL_HAS_HK_TYPE
#define HK_TYPE_TICK	HK_FLAG_TICK
#define HK_TYPE_TIMER	HK_FLAG_TIMER
#endif

#endif /* PMUTAP_COMPAT_ISOLATION_H */
