/* SPDX-License-Identifier: GPL-2.0-only */
/* A session is one open of the device.  The events opened through it share a budget on each CPU. */
#ifndef PMUTAP_EVENT_SESSION_H
#define PMUTAP_EVENT_SESSION_H

#include <linux/kref.h>

#include "event/budget.h"

struct pmutap_session {
	struct kref ref;
	u32 id;
	struct pmutap_budget __percpu *budgets;
};

/* These may sleep.  Creating returns NULL if memory is short. */
struct pmutap_session *pmutap_session_create(void);
void pmutap_session_put(struct pmutap_session *session);

#endif /* PMUTAP_EVENT_SESSION_H */
