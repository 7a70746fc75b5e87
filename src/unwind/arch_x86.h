/* SPDX-License-Identifier: GPL-2.0-only */
/* Included by arch.h only. */
#ifndef PMUTAP_UNWIND_ARCH_X86_H
#define PMUTAP_UNWIND_ARCH_X86_H

#include <linux/nospec.h>

/* The bytes of struct pt_regs that every exception fills in. */
#define PMUTAP_ARCH_REGS_SIZE	sizeof(struct pt_regs)

/* There is none. */
#define PMUTAP_ARCH_LINK_REG	0

#define PMUTAP_COMPAT_FRAME	{ .word = 4, .size = 8, .below = 0 }

static __always_inline bool pmutap_arch_compat(struct pt_regs *regs)
{
	return !any_64bit_mode(regs);
}

static __always_inline u64 pmutap_arch_user_fp(struct pt_regs *regs)
{
	return pmutap_arch_compat(regs) ? (u32)regs->bp : regs->bp;
}

/* By DWARF's numbers, of a 64-bit task. */
static __always_inline u64 pmutap_arch_dwarf_reg(const struct pt_regs *regs, unsigned int number)
{
#define AT(name) offsetof(struct pt_regs, name)
	static const u8 offsets[PMUTAP_NR_REGISTERS] = {
		AT(ax), AT(dx), AT(cx), AT(bx), AT(si), AT(di), AT(bp), AT(sp),
		AT(r8), AT(r9), AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15),
	};
#undef AT

	return *(const u64 *)((const void *)regs + offsets[number % PMUTAP_NR_REGISTERS]);
}

/* C libraries set it by a system call, so the saved one is right for the current task too. */
static __always_inline u64 pmutap_arch_thread_pointer(const struct task_struct *task)
{
	return task->thread.fsbase;
}

/* As user_read_access_begin(), for a caller that checks each address itself. */
static __always_inline void pmutap_arch_open_user(void)
{
	__uaccess_begin_nospec();
}

static __always_inline u64 pmutap_arch_address_mask(void)
{
	return U64_MAX;
}

/* Whether a frame record may be read at @fp. */
static __always_inline bool pmutap_arch_may_be_frame(u64 fp)
{
	return fp < TASK_SIZE_MAX - 2 * sizeof(u64) && IS_ALIGNED(fp, sizeof(u64));
}

/* @addr has been checked against @limit; keeps speculation from ignoring that. */
static __always_inline u64 pmutap_arch_user_nospec(u64 addr, u64 limit)
{
	/* As a constant it would not fit the instruction. */
	if (__builtin_constant_p(limit))
		OPTIMIZER_HIDE_VAR(limit);
	return array_index_nospec(addr, limit);
}

/* The check and that in one: @addr if it is below @limit, or else zero. */
static __always_inline u64 pmutap_arch_user_below(u64 addr, u64 limit)
{
	return pmutap_arch_user_nospec(addr, limit);
}

#endif /* PMUTAP_UNWIND_ARCH_X86_H */
