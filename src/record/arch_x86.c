// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm_types.h>
#include <asm/perf_regs.h>
#include <asm/tsc.h>
#include <asm/unwind.h>

#include "record/arch.h"

#define REG(index, field)	[PERF_REG_X86_##index] = offsetof(struct pt_regs, field)

static const u8 reg_offsets[PERF_REG_X86_64_MAX] = {
	REG(AX, ax), REG(BX, bx), REG(CX, cx), REG(DX, dx),
	REG(SI, si), REG(DI, di), REG(BP, bp), REG(SP, sp),
	REG(IP, ip), REG(FLAGS, flags), REG(CS, cs), REG(SS, ss),
	REG(R8, r8), REG(R9, r9), REG(R10, r10), REG(R11, r11),
	REG(R12, r12), REG(R13, r13), REG(R14, r14), REG(R15, r15),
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

void pmutap_arch_walk_parked(struct pmutap_walk *walk, struct task_struct *task)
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
