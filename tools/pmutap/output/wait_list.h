/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables of `pmutap waits`.  The profile must have its history. */
#ifndef PMUTAP_OUTPUT_WAIT_LIST_H
#define PMUTAP_OUTPUT_WAIT_LIST_H

#include "output/listing.h"

enum wait_grouping {
	WAITS_BY_PLACE,		/* the command, the function that waits, and the system call */
	WAITS_BY_LOCK,		/* a futex or a descriptor */
};

/* With @stacks, those of the sleeper and of its waker follow each row. */
void list_longest_waits(const struct listing *listing, struct profile *profile,
			const struct event *event, bool stacks);
void list_summed_waits(const struct listing *listing, struct profile *profile,
		       const struct event *event, enum wait_grouping grouping);

#endif
