/* SPDX-License-Identifier: GPL-2.0-only */
/* The way to the kernel's own driver for a CPU's counters. */
#ifndef PMUTAP_SOURCE_CORE_PMU_H
#define PMUTAP_SOURCE_CORE_PMU_H

struct pmu;

/*
 * The driver that counts cycles on @cpu, or an ERR_PTR() that says why none does.  Such a
 * driver is never freed.  May sleep.
 */
struct pmu *pmutap_core_pmu(unsigned int cpu);

#endif /* PMUTAP_SOURCE_CORE_PMU_H */
