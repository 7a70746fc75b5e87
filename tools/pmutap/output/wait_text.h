/* SPDX-License-Identifier: GPL-2.0-only */
/* A wait in words. */
#ifndef PMUTAP_OUTPUT_WAIT_TEXT_H
#define PMUTAP_OUTPUT_WAIT_TEXT_H

#include "profile/history.h"

/* The strings are interned, and not yet safe to print. */
struct wait_text {
	const char *place;	/* the function that waits */
	const char *call;	/* "futex" */
	const char *object;	/* "0x55d0c0a01040", "pipe:[1234]"; or empty */
	const char *on;		/* both */
	const char *waker;	/* "1234:worker", "[timer]" */
	const char *waker_kind;	/* the same, without a tid */
	const char *from;	/* the function that woke it; or empty */
};

struct wait_text wait_text(struct stack_table *stacks, struct wait *wait);

#endif
