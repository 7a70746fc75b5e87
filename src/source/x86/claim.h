/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking the general counters from the kernel's perf, and giving them back. */
#ifndef PMUTAP_SOURCE_X86_CLAIM_H
#define PMUTAP_SOURCE_X86_CLAIM_H

struct pmutap_request;

/* Each event claims at its open and releases at its close.  These sleep, and are serialised. */
int pmutap_x86_claim(struct pmutap_request *req);
void pmutap_x86_release(void);

/* For a CPU's owner, as the CPU comes up and goes down.  Taking does nothing without a claim. */
void pmutap_x86_take(void);
void pmutap_x86_give_back(void);

#endif /* PMUTAP_SOURCE_X86_CLAIM_H */
