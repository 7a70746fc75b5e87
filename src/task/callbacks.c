// SPDX-License-Identifier: GPL-2.0-only
#include "cpu/power.h"
#include "encode/record.h"
#include "hook/hook.h"
#include "sample/deferred.h"
#include "sched/cgroup.h"
#include "sched/schedule.h"
#include "source/shared/shared.h"
#include "source/soft.h"
#include "task/callbacks.h"
#include "task/exec_exit.h"
#include "task/exit_worker.h"
#include "task/inherit.h"
#include "task/sideband.h"
#include "task/switch.h"
#include "wall/off_cpu.h"
#include "wall/waker.h"

static const struct pmutap_hook_ops hook_ops = {
	.task_switch	= pmutap_switch,
	.waking		= pmutap_waker_waking,
	.wakeup		= pmutap_off_cpu_wakeup,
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

int pmutap_callbacks_start(void)
{
	pmutap_cgroups_init();
	pmutap_deferred_init();
	return pmutap_hooks_init(&hook_ops) ?: pmutap_power_init(&power_ops);
}

/*
 * Every event has been closed, but an exit hook may still be handing counters to the
 * exit worker.  When that drops the last reference to an event, it puts the event's
 * hooks.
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
