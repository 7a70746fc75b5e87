/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_RCU_H
#define PMUTAP_COMPAT_RCU_H

#include <linux/rcupdate.h>

#include "compat/kernel.h"

/* Waits for tasks that were preempted in our code, too.  Without preemption there are none. */
static inline void pmutap_synchronize_tasks(void)
{
	if (IS_ENABLED(CONFIG_PREEMPTION) || IS_ENABLED(KERNEL_HAS_RCU_TASKS))
		synchronize_rcu_tasks();
	else
		synchronize_rcu();
}

#endif /* PMUTAP_COMPAT_RCU_H */
