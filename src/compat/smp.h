/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_SMP_H
#define PMUTAP_COMPAT_SMP_H

#include <linux/smp.h>

/* 5.11 added this. */
#ifndef INIT_CSD
#define INIT_CSD(csd, fn, arg)	(*(csd) = (call_single_data_t){ .func = (fn), .info = (arg) })
#endif

#endif /* PMUTAP_COMPAT_SMP_H */
