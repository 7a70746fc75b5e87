/* SPDX-License-Identifier: GPL-2.0-only */
/* The words that read() and PERF_SAMPLE_READ give, as attr.read_format lays them out. */
#ifndef PMUTAP_EVENT_READ_FORMAT_H
#define PMUTAP_EVENT_READ_FORMAT_H

#include <linux/types.h>

#include "bounds.h"

struct pmutap_event;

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
u64 *pmutap_put_times(u64 *p, u64 format, const struct pmutap_totals *totals);
/* What follows the count of each member. */
u64 *pmutap_put_ids(u64 *p, u64 format, const struct pmutap_event *event, u64 lost);
/* The whole result, without PERF_FORMAT_GROUP. */
u64 *pmutap_put_single(u64 *p, const struct pmutap_event *event,
		       const struct pmutap_totals *totals, u64 lost);

#endif /* PMUTAP_EVENT_READ_FORMAT_H */
