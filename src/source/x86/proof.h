/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_SOURCE_X86_PROOF_H
#define PMUTAP_SOURCE_X86_PROOF_H

/*
 * NULL if a counter of @cpu counts and interrupts, else the reason for the
 * user.  Its counters are borrowed and idle; the caller holds cpus_read_lock().
 */
const char *pmutap_x86_prove(unsigned int cpu);

#endif /* PMUTAP_SOURCE_X86_PROOF_H */
