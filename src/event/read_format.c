// SPDX-License-Identifier: GPL-2.0-only
#include "event/event.h"
#include "event/read_format.h"

u64 *pmutap_put_times(u64 *p, u64 format, const struct pmutap_totals *totals)
{
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		*p++ = totals->running + totals->waiting;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		*p++ = totals->running;
	return p;
}

u64 *pmutap_put_ids(u64 *p, u64 format, const struct pmutap_event *event, u64 lost)
{
	if (format & PERF_FORMAT_ID)
		*p++ = event->encoder.id;
	if (format & PERF_FORMAT_LOST)
		*p++ = lost;
	return p;
}

u64 *pmutap_put_single(u64 *p, const struct pmutap_event *event,
		       const struct pmutap_totals *totals, u64 lost)
{
	*p++ = totals->count;
	p = pmutap_put_times(p, event->attr.read_format, totals);
	return pmutap_put_ids(p, event->attr.read_format, event, lost);
}
