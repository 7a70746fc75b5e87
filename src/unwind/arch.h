/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between architectures in reading registers and stacks.  All is safe in an NMI. */
#ifndef PMUTAP_UNWIND_ARCH_H
#define PMUTAP_UNWIND_ARCH_H

#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <pmutap/walker.h>

#include "compat/uaccess.h"

static __always_inline bool pmutap_walk_add(struct pmutap_walk *walk, u64 ip)
{
	if (walk->next == walk->end) {
		walk->cut = PMUTAP_CUT_DEPTH;
		return false;
	}
	*walk->next++ = ip;
	return true;
}

/* A user frame record, which holds the caller's frame pointer first. */
struct pmutap_frame_layout {
	u8 word;	/* bytes in each field */
	u8 size;	/* bytes in all; the return address is the last field */
	u8 below;	/* bytes from its start up to where the frame pointer points */
};

#ifdef CONFIG_ARM64
#include "unwind/arch_arm64.h"
#else
#include "unwind/arch_x86.h"
#endif

/* The registers with which @task entered the kernel, or NULL if it has no user side. */
static inline struct pt_regs *pmutap_user_regs(struct task_struct *task)
{
	if (!task->mm || task->flags & (PF_KTHREAD | PF_IO_WORKER))
		return NULL;
	return task_pt_regs(task);
}

/* Whether a sample_regs_* mask names only registers that there are. */
bool pmutap_arch_regs_valid(u64 mask);
u64 pmutap_arch_reg(struct pt_regs *regs, unsigned int index);

/* The current task's kernel stack, from where it was interrupted. */
void pmutap_arch_walk_kernel(struct pmutap_walk *walk, struct pt_regs *regs);
/* The kernel stack of a task that the caller keeps from running and from exiting. */
void pmutap_arch_walk_off_cpu(struct pmutap_walk *walk, struct task_struct *task);

/* Makes zeroed registers say "in the kernel, at @ip". */
void pmutap_arch_kernel_regs(struct pt_regs *regs, u64 ip);

/* False if an NMI came in a context switch, after the address space changed but not "current". */
bool pmutap_arch_mm_is_current(void);

/* Reads the counter from which user space can tell the time, and its rate; false if none. */
bool pmutap_arch_user_clock(u64 *cycles, u32 *khz);

#endif /* PMUTAP_UNWIND_ARCH_H */
