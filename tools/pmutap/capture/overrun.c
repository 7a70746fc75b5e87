// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "capture/overrun.h"
#include "util/clock.h"
#include "util/file.h"

/* A ring that was full gives more than this, unless a tight limit has made it tiny. */
#define BUSY_BYTES	(8 << 10)

/* Records bear the machine's clocks, and a time namespace shifts some of those for us. */
static int64_t namespace_offset(clockid_t clock)
{
	char *offsets = read_file("/proc/self/timens_offsets", NULL);
	const char *line = offsets ? strstr(offsets, clock == CLOCK_BOOTTIME ? "boottime" : "monotonic") : NULL;
	long long seconds, nanoseconds;
	int64_t offset = 0;

	if (line && clock != CLOCK_REALTIME && clock != CLOCK_TAI &&
	    sscanf(line, "%*s %lld %lld", &seconds, &nanoseconds) == 2)
		offset = seconds * NSEC_PER_SEC + nanoseconds;
	free(offsets);
	return offset;
}

void overrun_init(struct overrun *overrun, clockid_t clock)
{
	*overrun = (struct overrun){ .clock = clock, .clock_offset = namespace_offset(clock) };
	overrun->last_pass = overrun_now(overrun);
	overrun->last_check = overrun->last_pass;
	overrun->last_calm = overrun->last_pass;
}

uint64_t overrun_now(const struct overrun *overrun)
{
	return clock_ns(overrun->clock) - overrun->clock_offset;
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
