/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving a new task its own counter for each inherited event of its parent. */
#ifndef PMUTAP_TASK_INHERIT_H
#define PMUTAP_TASK_INHERIT_H

struct task_struct;

/* The fork hook. */
void pmutap_inherit(struct task_struct *child);

#endif /* PMUTAP_TASK_INHERIT_H */
