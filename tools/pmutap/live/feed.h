/* SPDX-License-Identifier: GPL-2.0-only */
/* Feeding a profile straight from the rings, with no file in between. */
#ifndef PMUTAP_LIVE_FEED_H
#define PMUTAP_LIVE_FEED_H

#include "capture/gap_stats.h"
#include "capture/sideband.h"
#include "profile/profile.h"

struct feed {
	struct sampler sampler;
	struct sideband sideband;
	struct gap_stats gap_stats;
	struct profile *profile;
	struct event *event;		/* the only one */
	uint64_t samples;		/* that the rings have given */
	bool discards;			/* the samples are drained, and thrown away */

	/* private: */
	struct bytes records;
	uint64_t next_module_check;
};

/* Open the event of @sampling, not yet enabled, and describe what is running.  @feed must not move afterwards. */
__must_check int feed_open(struct feed *feed, struct sampling *sampling, const struct target *target,
			   const struct profile_options *options);
void feed_close(struct feed *feed);

/* Empty the side-band rings, or all the rings.  The profile lags by a pass or two, to keep records in order. */
__must_check int feed_read_sideband(struct feed *feed);
__must_check int feed_drain(struct feed *feed);
/* Drain, and tell the profile what the event has missed. */
__must_check int feed_count_gaps(struct feed *feed);
/* Get the names of all the code that has been generated so far, for the next drain. */
void feed_sync_code(struct feed *feed, uint64_t deadline);
/* Give the profile all that has been drained.  That waits a moment for unwind tables, if it must. */
void feed_flush(struct feed *feed);

/* The present time, by the clock of the samples. */
static inline uint64_t feed_now(const struct feed *feed)
{
	return overrun_now(&feed->sideband.overrun);
}

#endif
