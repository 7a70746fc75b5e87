/* SPDX-License-Identifier: GPL-2.0-only */
/* Restarting an NMI watchdog that was turned on while we had the counters. */
#ifndef PMUTAP_SOURCE_X86_WATCHDOG_H
#define PMUTAP_SOURCE_X86_WATCHDOG_H

/* Call it when the counters are free again.  A worker then restarts the watchdog if need be. */
void pmutap_watchdog_revive(void);
void pmutap_watchdog_exit(void);

#endif /* PMUTAP_SOURCE_X86_WATCHDOG_H */
