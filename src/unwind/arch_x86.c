// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm_types.h>
#include <asm/perf_regs.h>
#include <asm/tsc.h>
#include <asm/unwind.h>

#include "unwind/arch.h"

static const u8 reg_offsets[PERF_REG_X86_64_MAX] = {
	[PERF_REG_X86_AX]	= offsetof(struct pt_regs, ax),
	[PERF_REG_X86_BX]	= offsetof(struct pt_regs, bx),
	[PERF_REG_X86_CX]	= offsetof(struct pt_regs, cx),
	[PERF_REG_X86_DX]	= offsetof(struct pt_regs, dx),
	[PERF_REG_X86_SI]	= offsetof(struct pt_regs, si),
	[PERF_REG_X86_DI]	= offsetof(struct pt_regs, di),
	[PERF_REG_X86_BP]	= offsetof(struct pt_regs, bp),
	[PERF_REG_X86_SP]	= offsetof(struct pt_regs, sp),
	[PERF_REG_X86_IP]	= offsetof(struct pt_regs, ip),
	[PERF_REG_X86_FLAGS]	= offsetof(struct pt_regs, flags),
	[PERF_REG_X86_CS]	= offsetof(struct pt_regs, cs),
	[PERF_REG_X86_SS]	= offsetof(struct pt_regs, ss),
	[PERF_REG_X86_R8]	= offsetof(struct pt_regs, r8),
	[PERF_REG_X86_R9]	= offsetof(struct pt_regs, r9),
	[PERF_REG_X86_R10]	= offsetof(struct pt_regs, r10),
	[PERF_REG_X86_R11]	= offsetof(struct pt_regs, r11),
	[PERF_REG_X86_R12]	= offsetof(struct pt_regs, r12),
	[PERF_REG_X86_R13]	= offsetof(struct pt_regs, r13),
	[PERF_REG_X86_R14]	= offsetof(struct pt_regs, r14),
	[PERF_REG_X86_R15]	= offsetof(struct pt_regs, r15),
};

bool pmutap_arch_regs_valid(u64 mask)
{
	u64 known = GENMASK_ULL(PERF_REG_X86_R15, 0) &
		    ~GENMASK_ULL(PERF_REG_X86_GS, PERF_REG_X86_DS);

	return mask && !(mask & ~known);
}

u64 pmutap_arch_reg(struct pt_regs *regs, unsigned int index)
{
	return regs_get_register(regs, reg_offsets[index]);
}

static void unwind(struct pmutap_walk *walk, struct task_struct *task, struct pt_regs *regs,
		   unsigned long *first_frame)
{
	struct unwind_state state;

	for (unwind_start(&state, task, regs, first_frame); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		unsigned long ip = unwind_get_return_address(&state);

		if (!ip || !pmutap_walk_add(walk, ip))
			return;
	}
}

void pmutap_arch_walk_kernel(struct pmutap_walk *walk, struct pt_regs *regs)
{
	/* Registers that no interrupt saved lack this bit, and only mark a place on the stack. */
	if (!(regs->flags & X86_EFLAGS_FIXED))
		unwind(walk, current, NULL, (unsigned long *)regs->sp);
	else if (pmutap_walk_add(walk, regs->ip))
		unwind(walk, current, regs, NULL);
}

void pmutap_arch_walk_off_cpu(struct pmutap_walk *walk, struct task_struct *task)
{
	unwind(walk, task, NULL, NULL);
}

void pmutap_arch_kernel_regs(struct pt_regs *regs, u64 ip)
{
	regs->ip = ip;
	regs->cs = __KERNEL_CS;
}

bool pmutap_arch_mm_is_current(void)
{
	return read_cr3_pa() == __pa(current->mm->pgd);
}

bool pmutap_arch_user_clock(u64 *cycles, u32 *khz)
{
	if (!tsc_khz || check_tsc_unstable())
		return false;
	*cycles = rdtsc();
	*khz = tsc_khz;
	return true;
}
