/* SPDX-License-Identifier: GPL-2.0-only */
/* What the switch and migration hooks tell the source of software events. */
#ifndef PMUTAP_SOURCE_SOFT_H
#define PMUTAP_SOURCE_SOFT_H

#include <linux/types.h>

struct task_struct;

/* For the CPU's owner: before the old task's meters stop, and after the new one's start. */
void pmutap_soft_switch_out(void);
void pmutap_soft_switch_in(struct task_struct *next, bool migrated);

void pmutap_soft_migrate(int to_cpu);

#endif /* PMUTAP_SOURCE_SOFT_H */
