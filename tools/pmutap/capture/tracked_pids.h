/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The processes that the events observe: the targets and their descendants.  A scan of
 * /proc describes only these.
 */
#ifndef PMUTAP_CAPTURE_TRACKED_PIDS_H
#define PMUTAP_CAPTURE_TRACKED_PIDS_H

#include "capture/sampler.h"

struct tracked_pids {
	unsigned char *bits;	/* one for each pid; NULL if we watch them all */
};

void tracked_pids_init(struct tracked_pids *tracked, const struct target *target);
void tracked_pids_add(struct tracked_pids *tracked, __u32 pid);
bool tracked_pids_has(const struct tracked_pids *tracked, __u32 pid);
/*
 * After side-band records were lost, find the processes whose FORK records were among them.
 * They are recognised by their parents and, if we may @peek at the sample rings, by their
 * samples.
 */
void tracked_pids_recover(struct tracked_pids *tracked, const struct sampler *sampler, bool peek);

#endif
