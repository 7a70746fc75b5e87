// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a real Arm machine does to a CPU, and the emulator does not.  Writing a
 * number to a parameter does it to the writer's CPU:
 *
 *	deep_idle	goes through that many power-downs, which lose the PMU's registers
 *	guest		runs for that many microseconds as if it were a KVM guest's
 *	pmu_version	has the kernel's driver believe in that version of the PMU; 0 undoes it
 */
// arch: arm64
#include <linux/cpu_pm.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/perf/arm_pmu.h>
#include <linux/sched.h>

#include <asm/sysreg.h>

static void lose_pmu_registers(void)
{
	write_sysreg(0, pmcr_el0);
	write_sysreg(U32_MAX, pmcntenclr_el0);
	write_sysreg(U32_MAX, pmintenclr_el1);
	write_sysreg(U32_MAX, pmovsclr_el0);
	write_sysreg(0, pmccfiltr_el0);
	write_sysreg(0x5a5a5a5a, pmccntr_el0);
	write_sysreg(0, pmevtyper5_el0);
	write_sysreg(0x5a5a5a5a, pmevcntr5_el0);
	isb();
}

static int deep_idle(const char *text, const struct kernel_param *param)
{
	unsigned int nr;
	int err;

	err = kstrtouint(text, 10, &nr);
	while (!err && nr--) {
		local_irq_disable();
		err = cpu_pm_enter();
		if (!err) {
			lose_pmu_registers();
			err = cpu_pm_exit();
		}
		local_irq_enable();
	}
	return err;
}

static const struct kernel_param_ops deep_idle_ops = { .set = deep_idle };
module_param_cb(deep_idle, &deep_idle_ops, NULL, 0200);

static int guest(const char *text, const struct kernel_param *param)
{
	unsigned int us;
	int err;

	err = kstrtouint(text, 10, &us);
	if (err)
		return err;
	/* udelay() goes by the wall clock, so another task's turn would come off it. */
	preempt_disable();
	current->flags |= PF_VCPU;
	udelay(us);
	current->flags &= ~PF_VCPU;
	preempt_enable();
	return 0;
}

static const struct kernel_param_ops guest_ops = { .set = guest };
module_param_cb(guest, &guest_ops, NULL, 0200);

static int pmu_version(const char *text, const struct kernel_param *param)
{
	struct perf_event_attr cycles = { .size = sizeof(cycles), .disabled = 1 };
	static unsigned int true_version;
	struct perf_event *event;
	unsigned int version;
	struct arm_pmu *pmu;
	int err;

	err = kstrtouint(text, 10, &version);
	if (err)
		return err;
	event = perf_event_create_kernel_counter(&cycles, 0, NULL, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	pmu = to_arm_pmu(event->pmu);
	true_version = true_version ?: pmu->pmuver;
	pmu->pmuver = version ?: true_version;
	return perf_event_release_kernel(event);
}

static const struct kernel_param_ops pmu_version_ops = { .set = pmu_version };
module_param_cb(pmu_version, &pmu_version_ops, NULL, 0200);

MODULE_DESCRIPTION("pmutap test: deep idle, guests and newer PMUs, which the emulator lacks");
MODULE_LICENSE("GPL");
