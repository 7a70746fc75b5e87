/* SPDX-License-Identifier: GPL-2.0-only */
/* A trial of the counters, before the first event relies on them. */
#ifndef PMUTAP_SOURCE_X86_PROOF_H
#define PMUTAP_SOURCE_X86_PROOF_H

/*
 * Returns NULL if a counter of @cpu counts and interrupts, or else a reason to give the
 * user.  That CPU's counters must be claimed and idle, and the caller holds
 * cpus_read_lock().
 */
const char *pmutap_x86_prove(unsigned int cpu);

#endif /* PMUTAP_SOURCE_X86_PROOF_H */
