/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * With pseudo-NMIs the kernel's watchdog holds the cycle counter, which is the
 * only one that interrupts on time under --icount.
 */
#ifndef SELFTESTS_WATCHDOG_H
#define SELFTESTS_WATCHDOG_H

#include "system.h"

#define NMI_WATCHDOG	"/proc/sys/kernel/nmi_watchdog"

/* Returns whether it was running. */
static inline bool watchdog_stop(void)
{
	return read_number(NMI_WATCHDOG) > 0 && !must(write_text(NMI_WATCHDOG, "0"));
}

static inline void watchdog_restore(bool was_running)
{
	if (was_running)
		must(write_text(NMI_WATCHDOG, "1"));
}

#endif /* SELFTESTS_WATCHDOG_H */
