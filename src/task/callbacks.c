// SPDX-License-Identifier: GPL-2.0-only
/* Starts the core's parts, and hands them to the layers below as callbacks. */
#include "control/lifetime.h"
#include "counter/context.h"
#include "counter/count.h"
#include "cpu/power.h"
#include "hook/hook.h"
#include "sample/deferred.h"
#include "sample/overflow.h"
#include "sched/cgroup.h"
#include "sched/schedule.h"
#include "source/shared/shared.h"
#include "source/soft.h"
#include "task/callbacks.h"
#include "task/exec_exit.h"
#include "task/exit_worker.h"
#include "task/inherit.h"
#include "task/link.h"
#include "task/sideband.h"
#include "task/switch.h"
#include "wall/off_cpu.h"

static const struct pmutap_hook_ops hook_ops = {
	.task_switch	= pmutap_switch,
	.wakeup		= pmutap_wall_wakeup,
	.migrate	= pmutap_soft_migrate,
	.fork		= pmutap_inherit,
	.rename		= pmutap_on_rename,
	.exec		= pmutap_on_exec,
	.exit		= pmutap_on_exit,
	.mapping	= pmutap_sideband_mapping,
	.cgroup_move	= pmutap_on_cgroup_move,
	.cgroup_made	= pmutap_sideband_cgroup,
	.program	= pmutap_sideband_program,
	.perf_exit	= pmutap_shared_last_count,
};

static const struct pmutap_power_ops power_ops = {
	.prepare	= pmutap_record_prepare_cpu,
	.online		= pmutap_schedule_online,
	.up		= pmutap_schedule_up,
	.down		= pmutap_schedule_down,
	.offline	= pmutap_schedule_offline,
	.dead		= pmutap_schedule_dead,
};

int pmutap_core_init(void)
{
	int err;

	err = pmutap_contexts_init();
	if (err)
		return err;
	err = pmutap_overflow_init();
	if (err)
		goto contexts;
	err = pmutap_sideband_init();
	if (err)
		goto overflow;
	err = pmutap_wall_init();
	if (err)
		goto track;

	pmutap_cgroups_init();
	pmutap_counters_init();
	pmutap_user_page_init();
	pmutap_schedule_init();
	pmutap_deferred_init(pmutap_event_put);
	return 0;

track:
	pmutap_sideband_exit();
overflow:
	pmutap_overflow_exit();
contexts:
	pmutap_contexts_exit();
	return err;
}

void pmutap_core_exit(void)
{
	pmutap_schedule_exit();
	pmutap_counters_exit();
	pmutap_wall_exit();
	pmutap_sideband_exit();
	pmutap_overflow_exit();
	pmutap_contexts_exit();
	pmutap_record_exit();
}

int pmutap_callbacks_start(void)
{
	return pmutap_hooks_init(&hook_ops) ?: pmutap_power_init(&power_ops);
}

/*
 * Every event has been closed, but an exit hook may still be handing counters to
 * the reaper, whose last reference to an event lets go of that event's hooks.
 */
void pmutap_callbacks_stop(void)
{
	pmutap_deferred_exit();
	pmutap_hooks_sync();
	pmutap_exit_worker_flush();
	pmutap_hooks_exit();
	pmutap_cgroups_exit();
	pmutap_power_exit();
}
