/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks of an open call's perf_event_attr and options. */
#ifndef PMUTAP_ABI_ATTR_H
#define PMUTAP_ABI_ATTR_H

#include "source/source.h"

/* Copies in an attribute of any version, and checks that it makes sense. */
int pmutap_attr_copy(struct pmutap_attr *attr, struct pmutap_attr __user *user);

/* Checks the options, and that the module does all that is asked.  Fills in defaults. */
int pmutap_request_check(struct pmutap_request *req);

typedef u64 pmutap_clock_fn(void);

/* The clock of the event's records: NULL for the default, or an ERR_PTR(). */
pmutap_clock_fn *pmutap_attr_clock(const struct pmutap_attr *attr);

#endif /* PMUTAP_ABI_ATTR_H */
