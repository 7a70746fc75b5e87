// SPDX-License-Identifier: GPL-2.0-only
/*
 * The general counters of Intel and AMD cores.  User space cannot read them
 * itself: CR4.PCE follows the address space, and only perf can set it.
 */
#include "source/x86/claim.h"
#include "source/x86/counters.h"
#include "source/x86/events.h"
#include "source/x86/nmi.h"
#include "source/x86/watchdog.h"

static int x86_open(struct pmutap_request *req, struct pmutap_config *config)
{
	return pmutap_x86_encode(req, config) ?: pmutap_x86_claim(req);
}

static void x86_close(const struct pmutap_config *config)
{
	pmutap_x86_release();
}

static void x86_cpu_up(void)
{
	pmutap_x86_describe();
	pmutap_x86_take();
}

static int x86_source_init(void)
{
	pmutap_x86_events_init();
	pmutap_x86_counters_init();
	return 0;
}

static void x86_source_exit(void)
{
	pmutap_watchdog_exit();
	pmutap_nmi_exit();
	pmutap_x86_counters_exit();
}

const struct pmutap_source pmutap_x86_source = {
	.hardware	= true,
	.init		= x86_source_init,
	.exit		= x86_source_exit,
	.open		= x86_open,
	.close		= x86_close,
	.fits		= pmutap_x86_fits,
	.cpu_up		= x86_cpu_up,
	.cpu_down	= pmutap_x86_give_back,
	.start		= pmutap_x86_start,
	.stop		= pmutap_x86_stop,
	.update		= pmutap_x86_update,
};
