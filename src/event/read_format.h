/* SPDX-License-Identifier: GPL-2.0-only */
/* The words that read() and PERF_SAMPLE_READ give, as attr.read_format lays them out. */
#ifndef PMUTAP_EVENT_READ_FORMAT_H
#define PMUTAP_EVENT_READ_FORMAT_H

#include <linux/types.h>
#include <uapi/linux/perf_event.h>

#include "bounds.h"

/* Words in the largest result, without and with PERF_FORMAT_GROUP. */
#define PMUTAP_MAX_SINGLE_VALUES	5
#define PMUTAP_MAX_VALUES		(3 + 3 * PMUTAP_MAX_GROUP)

/*
 * A count and its times.  The enabled time is @running plus @waiting.  Kept in that form,
 * the running time cannot exceed it, even in a read that races with an update.
 */
struct pmutap_totals {
	u64 count;
	u64 running;
	u64 waiting;
};

/* These write at @p and return the end.  They are safe in an NMI. */

/* The times, which a group's result gives once. */
static inline u64 *pmutap_put_times(u64 *p, u64 format, const struct pmutap_totals *totals)
{
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		*p++ = totals->running + totals->waiting;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		*p++ = totals->running;
	return p;
}

/* What follows the count of each member. */
static inline u64 *pmutap_put_ids(u64 *p, u64 format, u64 id, u64 lost)
{
	if (format & PERF_FORMAT_ID)
		*p++ = id;
	if (format & PERF_FORMAT_LOST)
		*p++ = lost;
	return p;
}

/* The whole result, without PERF_FORMAT_GROUP. */
static __always_inline u64 *pmutap_put_single(u64 *p, u64 format, const struct pmutap_totals *totals,
					      u64 id, u64 lost)
{
	*p++ = totals->count;
	return pmutap_put_ids(pmutap_put_times(p, format, totals), format, id, lost);
}

#endif /* PMUTAP_EVENT_READ_FORMAT_H */
