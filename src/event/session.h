/* SPDX-License-Identifier: GPL-2.0-only */
/* A session is one open of the device.  Its events share a budget on each CPU, and unwind tables. */
#ifndef PMUTAP_EVENT_SESSION_H
#define PMUTAP_EVENT_SESSION_H

#include <linux/kref.h>

#include "event/budget.h"

struct pmutap_session {
	struct kref ref;
	u32 id;
	struct pmutap_budget __percpu *budgets;
	struct pmutap_tables *tables;	/* set once, when first needed */
};

/* These may sleep.  Creating returns NULL if memory is short. */
struct pmutap_session *pmutap_session_create(void);
void pmutap_session_put(struct pmutap_session *session);
/* Its unwind tables, or an ERR_PTR(). */
struct pmutap_tables *pmutap_session_tables(struct pmutap_session *session);

#endif /* PMUTAP_EVENT_SESSION_H */
