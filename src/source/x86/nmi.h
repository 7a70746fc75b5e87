/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_SOURCE_X86_NMI_H
#define PMUTAP_SOURCE_X86_NMI_H

struct pt_regs;

enum pmutap_nmi_client {
	PMUTAP_NMI_COUNTERS,
	PMUTAP_NMI_CLOCK,
	PMUTAP_NR_NMI_CLIENTS,
};

/* Called for every NMI.  Returns how many of its own causes it found. */
typedef unsigned int pmutap_nmi_fn(struct pt_regs *regs);

/* These sleep.  A handler may still be called after the put, until pmutap_nmi_exit(). */
int pmutap_nmi_get(enum pmutap_nmi_client client, pmutap_nmi_fn *handler);
void pmutap_nmi_put(enum pmutap_nmi_client client);
void pmutap_nmi_exit(void);

/* @nr causes were dealt with on this CPU, and their NMIs may yet come.  Any context. */
void pmutap_nmi_expect(unsigned int nr);

/* To another online CPU, with interrupts off. */
void pmutap_nmi_send(unsigned int cpu);

#endif /* PMUTAP_SOURCE_X86_NMI_H */
