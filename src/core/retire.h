/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_CORE_RETIRE_H
#define PMUTAP_CORE_RETIRE_H

#include <linux/types.h>

struct pmutap_event;
struct task_struct;

/* The hooks of the same names. */
void pmutap_on_rename(struct task_struct *task, const char *comm, bool exec);
void pmutap_on_exec(bool gained_privilege);
void pmutap_on_exit(void);

/* Whether every task that it observed has gone, and can be waited for.  Interrupts are on. */
bool pmutap_event_has_ended(struct pmutap_event *event);

/* Waits for the reaper.  No hook may be running. */
void pmutap_retire_exit(void);

#endif /* PMUTAP_CORE_RETIRE_H */
