// SPDX-License-Identifier: GPL-2.0-only
/*
 * Once this has been loaded, a suspend passes over the guest's devices.  The 9p
 * driver does not survive one, and a guest cannot do without its directories.
 */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/platform_device.h>

static int keep_awake(struct device *dev, void *unused)
{
	dev_pm_syscore_device(dev, true);
	return 0;
}

static int __init keep_devices_init(void)
{
#ifdef CONFIG_PCI
	bus_for_each_dev(&pci_bus_type, NULL, NULL, keep_awake);
#endif
	return bus_for_each_dev(&platform_bus_type, NULL, NULL, keep_awake);
}

static void __exit keep_devices_exit(void)
{
}

module_init(keep_devices_init);
module_exit(keep_devices_exit);
MODULE_DESCRIPTION("Keeps a test guest's devices out of a suspend");
MODULE_LICENSE("GPL");
