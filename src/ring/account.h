/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The limits on the kernel memory that one user may hold through the module.  Each
 * "add" returns false, and charges nothing, if it would pass the limit.
 */
#ifndef PMUTAP_RING_ACCOUNT_H
#define PMUTAP_RING_ACCOUNT_H

#include <linux/types.h>

struct pmutap_account;
struct pmutap_info;

/* A reference to the calling user's account, or NULL if memory is short.  These may sleep. */
struct pmutap_account *pmutap_account_get(void);
struct pmutap_account *pmutap_account_dup(struct pmutap_account *account);
void pmutap_account_put(struct pmutap_account *account);

/* Whether the current task is wholly that user's.  Any context. */
bool pmutap_account_is_current(const struct pmutap_account *account);

/* Ring memory, against the calling task's limits. */
bool pmutap_account_add_pages(struct pmutap_account *account, unsigned long pages);
void pmutap_account_sub_pages(struct pmutap_account *account, unsigned long pages);

/* Counters, against PMUTAP_MAX_PER_USER.  Any context. */
bool pmutap_account_add_counter(struct pmutap_account *account);
void pmutap_account_sub_counter(struct pmutap_account *account);

/* Events on shared counters, against PMUTAP_MAX_SHARED_PER_USER. */
bool pmutap_account_add_shared(struct pmutap_account *account);
void pmutap_account_sub_shared(struct pmutap_account *account);

/* Unwind tables, against the parameter max_table_bytes and an @overdraft. */
bool pmutap_account_add_tables(struct pmutap_account *account, size_t bytes, size_t overdraft);
void pmutap_account_sub_tables(struct pmutap_account *account, size_t bytes);
/* Fills in that limit, and how much of it the calling user has taken. */
void pmutap_account_info(struct pmutap_info *info);

#endif /* PMUTAP_RING_ACCOUNT_H */
