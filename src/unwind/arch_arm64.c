// SPDX-License-Identifier: GPL-2.0-only
#include <linux/uaccess.h>
#include <asm/arch_timer.h>
#include <asm/perf_regs.h>

#include "compat/ptrace.h"
#include "unwind/arch.h"

/* SVE's vector length in 64-bit granules, which perf samples with the registers. */
#define REG_VG	46

#define COMPAT_REG_PC	15

bool pmutap_arch_regs_valid(u64 mask)
{
	u64 known = GENMASK_ULL(PERF_REG_ARM64_PC, 0);

	if (system_supports_sve())
		known |= BIT_ULL(REG_VG);
	return mask && !(mask & ~known);
}

u64 pmutap_arch_reg(struct pt_regs *regs, unsigned int index)
{
	bool compat = compat_user_mode(regs);

	if (index == PERF_REG_ARM64_PC || (compat && index == COMPAT_REG_PC))
		return regs->pc;
	if (index == PERF_REG_ARM64_SP)
		return user_stack_pointer(regs);
	if (index == PERF_REG_ARM64_LR && compat)
		return regs->compat_lr;
	if (index == REG_VG)
		return pmutap_sve_length(current) / sizeof(u64);
	return regs->regs[index];
}

static bool holds_frame(u64 low, u64 high, u64 fp)
{
	return fp >= low && fp <= high - sizeof(struct pmutap_frame) && IS_ALIGNED(fp, sizeof(u64));
}

static bool add_return(struct pmutap_walk *walk, u64 lr)
{
	return pmutap_walk_add(walk, lr | ~pmutap_arch_address_mask());
}

/* Adds the caller that @frame names, a copy of the record at @at. */
static __always_inline bool follow_frame(struct pmutap_walk *walk, u64 at,
					 struct pmutap_frame *frame)
{
	*frame = pmutap_resolve_frame(at, *frame);
	return add_return(walk, frame->lr);
}

/* Ends below the task's entry registers, whose frame record is the terminator. */
static void walk_task_stack(struct pmutap_walk *walk, struct task_struct *task, u64 fp)
{
	u64 low = (u64)task_stack_page(task), high = (u64)task_pt_regs(task);

	while (holds_frame(low, high, fp)) {
		const struct pmutap_frame *record = (const struct pmutap_frame *)fp;
		struct pmutap_frame frame = {
			READ_ONCE_NOCHECK(record->fp), READ_ONCE_NOCHECK(record->lr)
		};

		if (!follow_frame(walk, fp, &frame))
			return;
		low = fp + sizeof(frame);
		fp = frame.fp;
	}
}

/*
 * Code that was interrupted on the interrupt stack has its frames just above
 * ours.  A module cannot learn where that stack ends, hence the careful copy.
 * Returns the frame pointer that leads off it.
 */
static u64 walk_irq_stack(struct pmutap_walk *walk, u64 fp)
{
	u64 low = (u64)__builtin_frame_address(0), high = low + IRQ_STACK_SIZE;
	struct pmutap_frame frame;

	while (holds_frame(low, high, fp) && !object_is_on_stack((void *)fp)) {
		if (copy_from_kernel_nofault(&frame, (void *)fp, sizeof(frame)) ||
		    !follow_frame(walk, fp, &frame))
			return 0;
		low = fp + sizeof(frame);
		fp = frame.fp;
	}
	return fp;
}

void pmutap_arch_walk_kernel(struct pmutap_walk *walk, struct pt_regs *regs)
{
	if (pmutap_walk_add(walk, regs->pc))
		walk_task_stack(walk, current, walk_irq_stack(walk, regs->regs[29]));
}

void pmutap_arch_walk_off_cpu(struct pmutap_walk *walk, struct task_struct *task)
{
	if (add_return(walk, thread_saved_pc(task)))
		walk_task_stack(walk, task, thread_saved_fp(task));
}

void pmutap_arch_kernel_regs(struct pt_regs *regs, u64 ip)
{
	regs->pc = ip;
	regs->pstate = PSR_MODE_EL1h;
}

bool pmutap_arch_mm_is_current(void)
{
	u64 table = phys_to_ttbr(virt_to_phys(current->mm->pgd));

	/* With software PAN each access loads the current task's table anyway. */
	return system_uses_ttbr0_pan() ||
	       !((read_sysreg(ttbr0_el1) ^ table) & GENMASK_ULL(47, PAGE_SHIFT));
}

bool pmutap_arch_user_clock(u64 *cycles, u32 *khz)
{
	*cycles = arch_timer_read_counter();
	*khz = arch_timer_get_cntfrq() / 1000;
	return *khz;
}
