/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMPAT_TASK_WORK_H
#define PMUTAP_COMPAT_TASK_WORK_H

#include <linux/task_work.h>

#include "compat/kernel.h"

/* Debian exports task_work_add(), and mainline does not. */
#define PMUTAP_HAVE_TASK_WORK	IS_ENABLED(KERNEL_HAS_TASK_WORK)

static inline int pmutap_task_work_add(struct task_struct *task, struct callback_head *work)
{
	return PMUTAP_HAVE_TASK_WORK ? task_work_add(task, work, TWA_RESUME) : -EOPNOTSUPP;
}

#endif /* PMUTAP_COMPAT_TASK_WORK_H */
