// SPDX-License-Identifier: GPL-2.0-only
/*
 * An NMI watchdog that is turned on while we hold the counters gets none.  The
 * kernel neither says so nor tries again, and its setting goes on reading 1.
 *
 * A running watchdog would have kept us out, so one that is on when we let go
 * is not running.  Any write of its CPU mask restarts it, and writing back the
 * same mask changes no setting.  Nothing is exported that would do this.
 */
#include <linux/printk.h>
#include <linux/workqueue.h>

#include "source/x86/setting.h"
#include "source/x86/watchdog.h"

static void restart_watchdog(struct work_struct *work)
{
	int err;

	if (!pmutap_setting_number("/proc/sys/kernel/nmi_watchdog"))
		return;
	err = pmutap_setting_rewrite("/proc/sys/kernel/watchdog_cpumask");
	if (err)
		pr_warn_ratelimited("the NMI watchdog was turned on while the counters were in use, and could not be restarted (%d); set kernel.nmi_watchdog to 0 and then to 1\n",
				    err);
}
static DECLARE_WORK(watchdog_revival, restart_watchdog);

void pmutap_watchdog_revive(void)
{
	/* The other kinds of watchdog need no counter. */
	if (IS_ENABLED(CONFIG_HARDLOCKUP_DETECTOR_PERF))
		schedule_work(&watchdog_revival);
}

void pmutap_watchdog_exit(void)
{
	flush_work(&watchdog_revival);
}
