/* SPDX-License-Identifier: GPL-2.0-only */
/* PMUTAP_F_WAITS: a sample of whoever ends a wait that has earned one. */
#ifndef PMUTAP_WALL_WAKER_H
#define PMUTAP_WALL_WAKER_H

#include "counter/context.h"

/* The number of open events with that flag.  Its writers take turns. */
extern unsigned int pmutap_waker_users;

/* For the switch hook, as the CPU's owner, once the thread of @ctx has begun to block. */
void pmutap_waker_expect(struct pmutap_context *ctx);
/* The hook in the waker's own context. */
void pmutap_waker_waking(struct task_struct *task);

#endif /* PMUTAP_WALL_WAKER_H */
