/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_SOURCE_X86_WATCHDOG_H
#define PMUTAP_SOURCE_X86_WATCHDOG_H

/* The counters are free again: soon starts the NMI watchdog, if it was turned on meanwhile. */
void pmutap_watchdog_revive(void);
void pmutap_watchdog_exit(void);

#endif /* PMUTAP_SOURCE_X86_WATCHDOG_H */
