// SPDX-License-Identifier: GPL-2.0-only
/* Starts the parts in order, and stops them in reverse. */
#include <linux/module.h>

#include "abi/access.h"
#include "abi/device.h"
#include "counter/context.h"
#include "counter/counter.h"
#include "counter/user_page.h"
#include "cpu/command.h"
#include "encode/record.h"
#include "ring/output.h"
#include "sample/overflow.h"
#include "sched/schedule.h"
#include "source/source.h"
#include "task/callbacks.h"
#include "task/exit_worker.h"
#include "task/sideband.h"
#include "unwind/code_map.h"
#include "unwind/tables.h"
#include "wall/wall.h"

/* Either function may be NULL. */
static const struct part {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ pmutap_command_init,		pmutap_command_exit },
	{ pmutap_outputs_init,		pmutap_outputs_exit },
	{ pmutap_tables_init,		pmutap_tables_exit },
	{ pmutap_code_maps_init,	pmutap_code_maps_exit },
	{ pmutap_exit_worker_init,	pmutap_exit_worker_exit },
	{ NULL,				pmutap_record_exit },
	{ pmutap_contexts_init,		pmutap_contexts_exit },
	{ pmutap_overflow_init,		pmutap_overflow_exit },
	{ pmutap_sideband_init,		pmutap_sideband_exit },
	{ pmutap_wall_init,		pmutap_wall_exit },
	{ pmutap_counters_init,		pmutap_counters_exit },
	{ pmutap_user_page_init,	NULL },
	{ pmutap_schedule_init,		pmutap_schedule_exit },
	{ pmutap_source_init,		pmutap_source_exit },
	{ pmutap_callbacks_start,	pmutap_callbacks_stop },
	{ pmutap_access_init,		pmutap_access_exit },
	{ pmutap_device_init,		pmutap_device_exit },
};

static void stop_before(const struct part *part)
{
	while (part-- > parts)
		if (part->exit)
			part->exit();
}

static int __init pmutap_init(void)
{
	for (const struct part *part = parts; part < parts + ARRAY_SIZE(parts); part++) {
		int err = part->init ? part->init() : 0;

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
