/* SPDX-License-Identifier: GPL-2.0-only */
/* Which processes the events follow, and so which a look at /proc should describe. */
#ifndef PMUTAP_CAPTURE_TRACKED_PIDS_H
#define PMUTAP_CAPTURE_TRACKED_PIDS_H

#include "capture/sampler.h"

struct followed {
	unsigned char *bits;	/* one for each pid; NULL if we watch them all */
};

void followed_init(struct followed *followed, const struct target *target);
void followed_add(struct followed *followed, __u32 pid);
bool followed_has(const struct followed *followed, __u32 pid);
/* Add the processes whose births were among the records that were lost. */
void followed_recover(struct followed *followed, const struct sampler *sampler, bool peek);

#endif
