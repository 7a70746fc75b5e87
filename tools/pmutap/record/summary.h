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

/*
 * Count the records in @span.  Samples in its first @written bytes reached the file, and
 * the rest did not.
 */
void tally_span(struct tally *tally, const struct iovec span[2], size_t written);

/*
 * Show the status line, if standard error is a terminal.  Clear it before printing anything
 * else.
 */
void status_show(const struct tally *tally, uint64_t elapsed, bool paused);
void status_clear(void);

/* After the events have stopped, warn of what went wrong and say what to do about it. */
void summary_warn(const struct gap_stats *gap_stats, struct tally *tally, bool always_paused);
/* Print the closing line, which ends with @where, the name of the output. */
void summary_print(const struct gap_stats *gap_stats, const struct tally *tally, bool overwrite,
		   const char *where);

#endif
