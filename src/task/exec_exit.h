/* SPDX-License-Identifier: GPL-2.0-only */
/* What an exec or an exit does to a task's counters. */
#ifndef PMUTAP_TASK_EXEC_EXIT_H
#define PMUTAP_TASK_EXEC_EXIT_H

#include <linux/types.h>

struct task_struct;

/* The hooks of the same names. */
void pmutap_on_rename(struct task_struct *task, const char *comm, bool exec);
void pmutap_on_exec(bool gained_privilege);
void pmutap_on_exit(void);

#endif /* PMUTAP_TASK_EXEC_EXIT_H */
