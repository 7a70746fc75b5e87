/* SPDX-License-Identifier: GPL-2.0-only */
/* Which processes the events follow, and so which a look at /proc should describe. */
#ifndef PMUTAP_CAPTURE_TRACKED_PIDS_H
#define PMUTAP_CAPTURE_TRACKED_PIDS_H

#include "capture/sampler.h"

struct tracked_pids {
	unsigned char *bits;	/* one for each pid; NULL if we watch them all */
};

void tracked_pids_init(struct tracked_pids *tracked, const struct target *target);
void tracked_pids_add(struct tracked_pids *tracked, __u32 pid);
bool tracked_pids_has(const struct tracked_pids *tracked, __u32 pid);
/* Add the processes whose births were among the records that were lost. */
void tracked_pids_recover(struct tracked_pids *tracked, const struct sampler *sampler, bool peek);

#endif
