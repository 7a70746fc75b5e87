/* SPDX-License-Identifier: GPL-2.0-only */
/* report --timeline: how activity moves over a recording. */
#ifndef PMUTAP_OUTPUT_TIMELINE_H
#define PMUTAP_OUTPUT_TIMELINE_H

#include "output/listing.h"

/* A row for each of at most @slices equal parts of the time.  @profile must have its history. */
void list_timeline(const struct listing *listing, struct profile *profile, const struct event *event,
		   size_t slices);

#endif
