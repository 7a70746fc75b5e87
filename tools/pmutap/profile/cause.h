/* SPDX-License-Identifier: GPL-2.0-only */
/* What a wait was for, and what ended it. */
#ifndef PMUTAP_PROFILE_CAUSE_H
#define PMUTAP_PROFILE_CAUSE_H

#include "profile/history.h"

enum cause {
	CAUSE_PREEMPTED = 1,	/* it never blocked */
	CAUSE_STILL_WAITING,
	CAUSE_NOT_RECORDED,
	CAUSE_THREAD,		/* wait::waker_thread */
	CAUSE_HIDDEN,		/* a thread that the recorder was not allowed to know */
	CAUSE_GIL,		/* whichever thread held Python's lock, whoever ended the wait */
	CAUSE_TIMER,
	CAUSE_DISK,
	CAUSE_NETWORK,
	CAUSE_INTERRUPT,	/* of another kind, or of an unknown one */
	NR_CAUSES,
};

enum cause cause_of(struct stack_table *stacks, struct wait *wait);
/* As in "[timer]".  A CAUSE_THREAD has no name. */
const char *cause_name(enum cause cause);

/* The waker's stack, without the frames that only carry out the wake-up. */
struct kept_stack waker_stack(struct stack_table *stacks, const struct wait *wait);
/* The name of the system call that @wait is in, or NULL; interned. */
const char *wait_call(const struct wait *wait);

#endif
