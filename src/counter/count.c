// SPDX-License-Identifier: GPL-2.0-only
#include "counter/count.h"
#include "counter/counter.h"
#include "event/read_format.h"

unsigned int pmutap_counter_values(const struct pmutap_counter *counter, u64 *values)
{
	u64 format = counter->event->attr.read_format, *p;
	struct pmutap_totals totals = {};

	pmutap_totals_add(&totals, counter);
	if (!(format & PERF_FORMAT_GROUP))
		return pmutap_put_single(values, format, &totals, counter->event->encoder.id,
					 pmutap_tally_lost(&counter->tally)) - values;

	values[0] = 0;
	p = pmutap_put_times(values + 1, format, &totals);
	pmutap_for_each_member(member, counter->leader) {
		values[0]++;
		*p++ = member->meter.count;
		p = pmutap_put_ids(p, format, member->event->encoder.id,
				   pmutap_tally_lost(&member->tally));
	}
	return p - values;
}
