/* SPDX-License-Identifier: GPL-2.0-only */
/* Included by arch.h only. */
#ifndef PMUTAP_UNWIND_ARCH_ARM64_H
#define PMUTAP_UNWIND_ARCH_ARM64_H

/* The bytes of struct pt_regs that every exception fills in. */
#define PMUTAP_ARCH_REGS_SIZE	sizeof(struct user_pt_regs)

/* As a sample_regs_user mask. */
#define PMUTAP_ARCH_LINK_REG	BIT_ULL(30)

#define PMUTAP_COMPAT_FRAME	{ .word = 4, .size = 12, .below = 12 }

static __always_inline bool pmutap_arch_compat(const struct pt_regs *regs)
{
	return compat_user_mode(regs);
}

static __always_inline u64 pmutap_arch_user_fp(const struct pt_regs *regs)
{
	return compat_user_mode(regs) ? regs->compat_fp : regs->regs[29];
}

/* By DWARF's numbers, of a 64-bit task. */
static __always_inline u64 pmutap_arch_dwarf_reg(const struct pt_regs *regs, unsigned int number)
{
	return number < PMUTAP_REG_SP ? regs->regs[number] : regs->sp;
}

static __always_inline u64 pmutap_arch_thread_pointer(const struct task_struct *task)
{
	return task == current ? read_sysreg(tpidr_el0) : task->thread.uw.tp_value;
}

/* As user_read_access_begin(), for a caller that checks each address itself. */
static __always_inline void pmutap_arch_open_user(void)
{
	WARN_ON_ONCE(!user_read_access_begin((void __user *)NULL, 0));
}

/* The bits of a return address that are not a pointer authentication code. */
static __always_inline u64 pmutap_arch_address_mask(void)
{
	return TASK_SIZE_64 - 1;
}

/* Whether a frame record may be read at @fp.  Reading on past the last word only faults. */
static __always_inline bool pmutap_arch_may_be_frame(u64 fp)
{
	return !(fp & ~(TASK_SIZE_MAX - sizeof(u64)));
}

/* unsafe_get_user() keeps speculation out of the kernel's addresses by itself. */
static __always_inline u64 pmutap_arch_user_nospec(u64 addr, u64 limit)
{
	return addr;
}

/* The check and that in one: @addr if it is below @limit, or else zero. */
static __always_inline u64 pmutap_arch_user_below(u64 addr, u64 limit)
{
	return addr < limit ? pmutap_arch_user_nospec(addr, limit) : 0;
}

#endif /* PMUTAP_UNWIND_ARCH_ARM64_H */
