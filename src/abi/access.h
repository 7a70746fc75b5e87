/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_ABI_ACCESS_H
#define PMUTAP_ABI_ACCESS_H

#include "source/source.h"

/* Whether the caller has CAP_PERFMON or CAP_SYS_ADMIN, in the initial user namespace. */
bool pmutap_privileged(void);

/* Decides what the caller may observe, and notes it in @req. */
int pmutap_access_check(struct pmutap_request *req);

int pmutap_access_init(void);
void pmutap_access_exit(void);

#endif /* PMUTAP_ABI_ACCESS_H */
