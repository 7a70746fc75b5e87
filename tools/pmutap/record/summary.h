/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling the user how a recording is going, and how it went. */
#ifndef PMUTAP_RECORD_SUMMARY_H
#define PMUTAP_RECORD_SUMMARY_H

#include "capture/gap_stats.h"

/* What has come out of the sample rings. */
struct tally {
	uint64_t kept;		/* samples that are in a file */
	uint64_t unwritten;	/* those that an error kept out of it */
	uint64_t in_kernel;
	uint64_t lost;		/* according to LOST records */
	uint64_t throttles;
	uint64_t bytes;		/* in all the files */
	struct stack_counts aggregated;
	struct gap_log throttled;	/* by the ids in the records */
};

/* Count the first @written bytes of @span as kept and the rest as not. */
void tally_span(struct tally *tally, const struct iovec span[2], size_t written);

/* The live line, if standard error is a terminal.  Clear it before saying anything else. */
void status_show(const struct tally *tally, uint64_t elapsed, bool paused);
void status_clear(void);

/* Once the events have stopped: what went wrong, and what to do about it. */
void summary_warn(const struct gap_stats *gap_stats, struct tally *tally, bool always_paused);
/* The closing line, which ends with @where. */
void summary_print(const struct gap_stats *gap_stats, const struct tally *tally, bool overwrite,
		   const char *where);

#endif
