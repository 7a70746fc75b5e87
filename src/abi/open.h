/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's counterpart of perf_event_open(2). */
#ifndef PMUTAP_ABI_OPEN_H
#define PMUTAP_ABI_OPEN_H

#include <linux/compiler.h>

struct pmutap_session;

/* PMUTAP_IOC_OPEN.  Returns the new descriptor. */
int pmutap_open(struct pmutap_session *session, const void __user *user_args);

#endif /* PMUTAP_ABI_OPEN_H */
