/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_WORKQUEUE_H
#define PMUTAP_COMPAT_WORKQUEUE_H

#include <linux/workqueue.h>

#include "compat/kernel.h"

/* 6.17 renamed it. */
#ifndef KERNEL_HAS_SYSTEM_DFL_WQ
#define system_dfl_wq	system_unbound_wq
#endif

#endif /* PMUTAP_COMPAT_WORKQUEUE_H */
