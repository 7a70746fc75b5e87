/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether the caller may observe what it asks to. */
#ifndef PMUTAP_ABI_ACCESS_H
#define PMUTAP_ABI_ACCESS_H

#include "source/source.h"

/* Whether the caller has CAP_PERFMON or CAP_SYS_ADMIN, in the initial user namespace. */
bool pmutap_privileged(void);

/*
 * Refuses @req if the caller may not have it.  Otherwise sets @req->privileged and
 * @req->reads_memory, and for a caller without privilege excludes what that may not see.
 */
int pmutap_access_check(struct pmutap_request *req);

int pmutap_access_init(void);
void pmutap_access_exit(void);

#endif /* PMUTAP_ABI_ACCESS_H */
