/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_CORE_INHERIT_H
#define PMUTAP_CORE_INHERIT_H

struct task_struct;

/* The fork hook. */
void pmutap_inherit(struct task_struct *child);

#endif /* PMUTAP_CORE_INHERIT_H */
