/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The limits on the kernel memory that one user may hold through the module.  Each
 * "add" returns false, and charges nothing, if it would pass the limit.
 */
#ifndef PMUTAP_RING_ACCOUNT_H
#define PMUTAP_RING_ACCOUNT_H

#include <linux/types.h>

struct pmutap_account;

/* A reference to the calling user's account, or NULL if memory is short.  Both may sleep. */
struct pmutap_account *pmutap_account_get(void);
void pmutap_account_put(struct pmutap_account *account);

/* Ring memory, against the calling task's limits. */
bool pmutap_account_add_pages(struct pmutap_account *account, unsigned long pages);
void pmutap_account_sub_pages(struct pmutap_account *account, unsigned long pages);

/* Counters, against PMUTAP_MAX_PER_USER.  Any context. */
bool pmutap_account_add_counter(struct pmutap_account *account);
void pmutap_account_sub_counter(struct pmutap_account *account);

/* Events on shared counters, against PMUTAP_MAX_SHARED_PER_USER. */
bool pmutap_account_add_shared(struct pmutap_account *account);
void pmutap_account_sub_shared(struct pmutap_account *account);

#endif /* PMUTAP_RING_ACCOUNT_H */
