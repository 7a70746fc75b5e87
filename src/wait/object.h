/* SPDX-License-Identifier: GPL-2.0-only */
/* What a thread waits on: its system call, and the descriptor that this names. */
#ifndef PMUTAP_WAIT_OBJECT_H
#define PMUTAP_WAIT_OBJECT_H

#include <linux/types.h>
#include <uapi/linux/pmutap.h>

struct pt_regs;
struct task_struct;

/*
 * These fill in all of @info but its times.  The first may sleep, and @regs are @task's user
 * registers, or NULL if it has none.  The second is for current, with interrupts off.
 */
void pmutap_wait_describe(struct pmutap_wait_info *info, struct task_struct *task,
			  struct pt_regs *regs);
void pmutap_wait_describe_own(struct pmutap_wait_info *info);

#endif /* PMUTAP_WAIT_OBJECT_H */
