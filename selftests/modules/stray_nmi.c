// SPDX-License-Identifier: GPL-2.0-only
/*
 * NMIs that have no cause.  "echo N >/sys/module/stray_nmi/parameters/send"
 * gives the writer's CPU that many.  This module claims them too, so the
 * guest lives whatever the other handlers made of them.
 */
// arch: x86_64
#include <linux/module.h>

#include <asm/apic.h>
#include <asm/irq_vectors.h>
#include <asm/nmi.h>

static bool outstanding;

static int on_stray(unsigned int type, struct pt_regs *regs)
{
	return xchg(&outstanding, false) ? NMI_HANDLED : NMI_DONE;
}

static int send(const char *text, const struct kernel_param *param)
{
	unsigned int nr;
	int err;

	err = kstrtouint(text, 10, &nr);
	while (!err && nr--) {
		WRITE_ONCE(outstanding, true);
		apic->send_IPI_mask(cpumask_of(get_cpu()), NMI_VECTOR);
		while (READ_ONCE(outstanding))
			cpu_relax();
		put_cpu();
	}
	return err;
}

static const struct kernel_param_ops send_ops = { .set = send };
module_param_cb(send, &send_ops, NULL, 0200);

static int __init stray_init(void)
{
	return register_nmi_handler(NMI_LOCAL, on_stray, 0, KBUILD_MODNAME);
}
module_init(stray_init);

static void __exit stray_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
module_exit(stray_exit);

MODULE_DESCRIPTION("pmutap test: NMIs with no cause");
MODULE_LICENSE("GPL");
