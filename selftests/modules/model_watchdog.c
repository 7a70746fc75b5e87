// SPDX-License-Identifier: GPL-2.0-only
/*
 * The NMI watchdog, as it looks to other users of the counters: it reserves
 * them all with the kernel's own calls, and takes an NMI from one.  The real
 * one cannot run on pmu_model.  This one needs part=zen2, and watches CPU 1.
 */
// arch: x86_64
#include <linux/module.h>
#include <linux/smp.h>

#include <asm/apicdef.h>
#include <asm/nmi.h>

#include "source/x86/regs.h"

#define NR_COUNTERS	6
#define SELECT(n)	(0xc0010200 + 2 * (n))
#define COUNTER(n)	(0xc0010201 + 2 * (n))
#define CYCLES_WITH_NMI	0x530076
#define WATCHED		1

static unsigned int period = 1000000, barks;
module_param(period, uint, 0444);
module_param(barks, uint, 0444);

static bool watching;

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	if (smp_processor_id() != WATCHED || !READ_ONCE(watching) ||
	    pmutap_x86_read_counter(0) & BIT_ULL(47))
		return NMI_DONE;

	barks++;
	pmutap_x86_write(COUNTER(0), -(u64)period);
	return NMI_HANDLED;
}

static void start(void *unused)
{
	pmutap_x86_write_lvtpc(APIC_DM_NMI);
	if (smp_processor_id() != WATCHED)
		return;
	pmutap_x86_write(COUNTER(0), -(u64)period);
	WRITE_ONCE(watching, true);
	pmutap_x86_write(SELECT(0), CYCLES_WITH_NMI);
}

static void stop(void *unused)
{
	pmutap_x86_write(SELECT(0), 0);
	pmutap_x86_write_lvtpc(APIC_LVT_MASKED);
}

static void release(unsigned int nr)
{
	while (nr--) {
		release_evntsel_nmi(SELECT(nr));
		release_perfctr_nmi(COUNTER(nr));
	}
}

static int __init watchdog_init(void)
{
	unsigned int i;
	int err;

	for (i = 0; i < NR_COUNTERS; i++) {
		if (!reserve_perfctr_nmi(COUNTER(i)) || !reserve_evntsel_nmi(SELECT(i))) {
			release(i);
			return -EBUSY;
		}
	}

	err = register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);
	if (err)
		release(NR_COUNTERS);
	else
		on_each_cpu(start, NULL, true);
	return err;
}
module_init(watchdog_init);

static void __exit watchdog_exit(void)
{
	on_each_cpu(stop, NULL, true);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	release(NR_COUNTERS);
}
module_exit(watchdog_exit);

MODULE_DESCRIPTION("pmutap test: an NMI watchdog on the register model");
MODULE_LICENSE("GPL");
