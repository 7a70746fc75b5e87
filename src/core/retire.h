/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_CORE_RETIRE_H
#define PMUTAP_CORE_RETIRE_H

#include <linux/types.h>

struct task_struct;

/* The hooks of the same names. */
void pmutap_on_rename(struct task_struct *task, const char *comm, bool exec);
void pmutap_on_exec(bool gained_privilege);
void pmutap_on_exit(void);

#endif /* PMUTAP_CORE_RETIRE_H */
