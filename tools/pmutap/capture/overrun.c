// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "capture/overrun.h"
#include "util/clock.h"
#include "util/file.h"

/* A ring that was full gives more than this, unless a tight limit has made it tiny. */
#define BUSY_BYTES	(8 << 10)

void overrun_init(struct overrun *overrun)
{
	/* Records bear the machine's monotonic clock, which a time namespace shifts for us. */
	char *offsets = read_file("/proc/self/timens_offsets", NULL);
	long long seconds, nanoseconds;

	*overrun = (struct overrun){};
	if (offsets && sscanf(offsets, "monotonic %lld %lld", &seconds, &nanoseconds) == 2)
		overrun->clock_offset = seconds * NSEC_PER_SEC + nanoseconds;
	free(offsets);
	overrun->last_pass = overrun_now(overrun);
	overrun->last_check = overrun->last_pass;
	overrun->last_calm = overrun->last_pass;
}

uint64_t overrun_now(const struct overrun *overrun)
{
	return now_ns() - overrun->clock_offset;
}

uint64_t overrun_lost(const struct overrun *overrun, struct pmutap_session *session)
{
	uint64_t counted = session_lost(session);

	return max(counted, overrun->reported);
}

bool overrun_check(struct overrun *overrun, struct pmutap_session *session, uint64_t start,
		   size_t bytes, bool suspect)
{
	/* A ring can also fill up while the last pass reads it. */
	bool busy = bytes >= BUSY_BYTES || overrun->was_busy, found = false;

	if (bytes >= BUSY_BYTES && !overrun->was_busy)
		overrun->last_calm = overrun->last_pass;
	if (busy || suspect) {
		uint64_t counted = session_lost(session), lost = max(counted, overrun->reported);

		found = lost > overrun->lost && !overrun->since;
		/* Where nothing counts losses, a ring tells of one with its next record, however late. */
		if (found && !counted)
			overrun->since = overrun->last_calm;
		else if (found)
			overrun->since = busy ? overrun->last_pass : overrun->last_check;
		overrun->lost = max(overrun->lost, lost);
		overrun->last_check = start;
	}
	overrun->was_busy = bytes >= BUSY_BYTES;
	overrun->last_pass = start;
	return found;
}
