/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_SOURCE_X86_CLAIM_H
#define PMUTAP_SOURCE_X86_CLAIM_H

struct pmutap_request;

/* One of each for every event.  They sleep and are serialised. */
int pmutap_x86_claim(struct pmutap_request *req);
void pmutap_x86_release(void);

/* For a CPU's owner: take its counters if they are claimed, and give them back. */
void pmutap_x86_take(void);
void pmutap_x86_give_back(void);

#endif /* PMUTAP_SOURCE_X86_CLAIM_H */
