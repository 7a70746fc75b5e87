// SPDX-License-Identifier: GPL-2.0-only
/*
 * A guest with a "mediated" PMU is given the real counters and LVTPC whenever it runs.
 * KVM tells perf, but ignores reservations, and exports nothing to tell us.
 */
#include "compat/workqueue.h"
#include "source/x86/kvm.h"
#include "source/x86/setting.h"

static bool mediates;

static void read_kvm_settings(struct work_struct *work)
{
	mediates = pmutap_setting_flag("/sys/module/kvm_intel/parameters/enable_mediated_pmu") ||
		   pmutap_setting_flag("/sys/module/kvm_amd/parameters/enable_mediated_pmu");
}

bool pmutap_kvm_may_take_pmu(void)
{
	static DECLARE_WORK(reader, read_kvm_settings);

	if (!IS_ENABLED(CONFIG_PERF_GUEST_MEDIATED_PMU))
		return false;
	queue_work(system_dfl_wq, &reader);
	flush_work(&reader);
	return mediates;
}
