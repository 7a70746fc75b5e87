/* SPDX-License-Identifier: GPL-2.0-only */
/* Saved registers.  All is safe in an NMI. */
#ifndef PMUTAP_COMPAT_PTRACE_H
#define PMUTAP_COMPAT_PTRACE_H

#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "compat/kernel.h"

static inline bool pmutap_had_interrupts_on(struct pt_regs *regs)
{
#ifdef CONFIG_X86_64
	return regs->flags & X86_EFLAGS_IF;
#elif defined(interrupts_enabled)
	return interrupts_enabled(regs);
#else
	return !regs_irqs_disabled(regs);
#endif
}

#ifdef CONFIG_ARM64
/* In bytes.  5.16 made an array of the lengths. */
static inline unsigned int pmutap_sve_length(const struct task_struct *task)
{
#ifdef KERNEL_HAS_THREAD_VL
	return task->thread.vl[ARM64_VEC_SVE];
#else
	return task->thread.sve_vl;
#endif
}

struct pmutap_frame {
	u64 fp, lr;
};

/*
 * An exception leaves a frame record in its saved registers, with the interrupted
 * code's frame pointer and address.  Since 6.13 that holds zeroes and a type instead.
 * Given @frame, a copy of the record at @at, this returns what it would have held before.
 */
#ifdef FRAME_META_TYPE_PT_REGS
static noinline __maybe_unused struct pmutap_frame pmutap_exception_frame(u64 at)
{
	const struct pt_regs *regs = container_of((void *)at, struct pt_regs, stackframe);
	struct pmutap_frame frame;
	u64 type;

	if (copy_from_kernel_nofault(&type, &regs->stackframe.type, sizeof(type)) ||
	    type != FRAME_META_TYPE_PT_REGS ||
	    copy_from_kernel_nofault(&frame.fp, &regs->regs[29], sizeof(frame.fp)) ||
	    copy_from_kernel_nofault(&frame.lr, &regs->pc, sizeof(frame.lr)))
		return (struct pmutap_frame){};
	return frame;
}

static __always_inline struct pmutap_frame pmutap_resolve_frame(u64 at, struct pmutap_frame frame)
{
	return likely(frame.lr) ? frame : pmutap_exception_frame(at);
}
#else
static __always_inline struct pmutap_frame pmutap_resolve_frame(u64 at, struct pmutap_frame frame)
{
	BUILD_BUG_ON(sizeof_field(struct pt_regs, stackframe) != sizeof(frame));
	return frame;
}
#endif
#endif /* CONFIG_ARM64 */

#endif /* PMUTAP_COMPAT_PTRACE_H */
