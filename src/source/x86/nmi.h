/* SPDX-License-Identifier: GPL-2.0-only */
/* The one NMI handler that the counters and the NMI clock share. */
#ifndef PMUTAP_SOURCE_X86_NMI_H
#define PMUTAP_SOURCE_X86_NMI_H

#include <linux/time64.h>
#include <linux/types.h>

struct pt_regs;

/*
 * How long after its cause an NMI may arrive.  The first is the usual bound; the second
 * is what perf allows for AMD's counters.
 */
#define PMUTAP_NMI_LATENCY	(2 * NSEC_PER_MSEC)
#define PMUTAP_NMI_MAX_LATENCY	(100 * NSEC_PER_MSEC)

enum pmutap_nmi_client {
	PMUTAP_NMI_COUNTERS,
	PMUTAP_NMI_CLOCK,
	PMUTAP_NR_NMI_CLIENTS,
};

/* Called for every NMI, with local_clock().  Returns how many of its own causes it found. */
typedef unsigned int pmutap_nmi_fn(struct pt_regs *regs, u64 now);

/* These sleep.  A handler may still be called after the put, until pmutap_nmi_exit(). */
int pmutap_nmi_get(enum pmutap_nmi_client client, pmutap_nmi_fn *handler, u32 latency);
void pmutap_nmi_put(enum pmutap_nmi_client client);
void pmutap_nmi_exit(void);

/* @nr causes were dealt with on this CPU, and their NMIs may yet come.  Any context. */
void pmutap_nmi_expect(enum pmutap_nmi_client client, unsigned int nr);

/* To another online CPU, with interrupts off. */
void pmutap_nmi_send(unsigned int cpu);

#endif /* PMUTAP_SOURCE_X86_NMI_H */
