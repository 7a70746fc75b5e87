// SPDX-License-Identifier: GPL-2.0-only
#include <linux/irq.h>
#include <linux/mod_devicetable.h>
#include <linux/module.h>
#include <linux/platform_device.h>

#include "source/arm/irq.h"

static irq_handler_t pmu_handler;
static unsigned int pmu_irq;
static bool registered;

/* A per-CPU interrupt has to be given a per-CPU cookie. */
static DEFINE_PER_CPU(char, cookie);

/* Only one per-CPU interrupt is supported, which is what the architecture recommends. */
static int pmu_probe(struct platform_device *pdev)
{
	int irq, err;

	if (pmu_irq)
		return -EBUSY;
	irq = platform_get_irq(pdev, 0);
	if (irq < 0)
		return irq;
	err = request_percpu_irq(irq, pmu_handler, KBUILD_MODNAME, &cookie);
	if (!err)
		pmu_irq = irq;
	return err;
}

static const struct of_device_id pmu_ids[] = {
	{ .compatible = "arm,armv8-pmuv3" },
	{}
};

static struct platform_driver pmu_driver = {
	.probe = pmu_probe,
	.driver = {
		.name			= KBUILD_MODNAME,
		.of_match_table		= pmu_ids,
		.probe_type		= PROBE_FORCE_SYNCHRONOUS,
		.suppress_bind_attrs	= true,
	},
};

int pmutap_pmuv3_irq_init(irq_handler_t handler)
{
	int err;

	pmu_handler = handler;
	err = platform_driver_register(&pmu_driver);
	registered = !err;
	return err;
}

void pmutap_pmuv3_irq_exit(void)
{
	if (pmu_irq)
		free_percpu_irq(pmu_irq, &cookie);
	if (registered)
		platform_driver_unregister(&pmu_driver);
}

bool pmutap_pmuv3_irq_owned(void)
{
	return pmu_irq;
}

void pmutap_pmuv3_irq_enable(void)
{
	if (pmu_irq)
		enable_percpu_irq(pmu_irq, IRQ_TYPE_NONE);
}

void pmutap_pmuv3_irq_disable(void)
{
	if (pmu_irq)
		disable_percpu_irq(pmu_irq);
}
