// SPDX-License-Identifier: GPL-2.0-only
/* Starts the parts in order, and stops them in reverse. */
#include <linux/module.h>

#include "abi/access.h"
#include "abi/device.h"
#include "cpu/command.h"
#include "ring/output.h"
#include "source/source.h"
#include "task/callbacks.h"
#include "task/exit_worker.h"
#include "wall/scan.h"

static const struct part {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ pmutap_command_init,	pmutap_command_exit },
	{ pmutap_outputs_init,	pmutap_outputs_exit },
	{ pmutap_scan_init,	pmutap_scan_exit },
	{ pmutap_exit_worker_init,	pmutap_exit_worker_exit },
	{ pmutap_core_init,	pmutap_core_exit },
	{ pmutap_source_init,	pmutap_source_exit },
	{ pmutap_callbacks_start,	pmutap_callbacks_stop },
	{ pmutap_access_init,	pmutap_access_exit },
	{ pmutap_device_init,	pmutap_device_exit },
};

static void stop_before(const struct part *part)
{
	while (part-- > parts)
		part->exit();
}

static int __init pmutap_init(void)
{
	for (const struct part *part = parts; part < parts + ARRAY_SIZE(parts); part++) {
		int err = part->init();

		if (err) {
			stop_before(part);
			return err;
		}
	}
	return 0;
}

/* Every open file pins the module, so no event is open here. */
static void __exit pmutap_exit(void)
{
	stop_before(parts + ARRAY_SIZE(parts));
}

module_init(pmutap_init);
module_exit(pmutap_exit);

MODULE_DESCRIPTION("A perf-compatible PMU sampling driver");
MODULE_LICENSE("GPL");
