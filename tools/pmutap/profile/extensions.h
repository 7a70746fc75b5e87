/* SPDX-License-Identifier: GPL-2.0-only */
/* Parts of perf.data that are newer than the oldest headers that this builds with, or our own. */
#ifndef PMUTAP_PROFILE_EXTENSIONS_H
#define PMUTAP_PROFILE_EXTENSIONS_H

#include <linux/types.h>

/*
 * With `--call-graph fp,defer` a sample's chain ends in this marker and a cookie.  The user
 * frames come when the thread leaves the kernel, in a record of the cookie, their number,
 * the frames and a sample_id.
 */
#define PERFDATA_CONTEXT_USER_DEFERRED		((__u64)-640)
#define PERFDATA_RECORD_CALLCHAIN_DEFERRED	22

/* __u32 version, clock; __u64 the date, and that clock at the same moment; in nanoseconds. */
#define FEATURE_CLOCK_DATA	29

/* Follows the last field of a sample that `record --aggregate` summed; perf passes over it. */
struct perfdata_sum {
	__u64 magic;
	__u64 samples;
	__u64 until;		/* when counting ended; the sample has the time of its first */
};

#define PERFDATA_SUM_MAGIC	0x4d55535041545550ULL	/* "PUTAPSUM" */

#endif
