/* SPDX-License-Identifier: GPL-2.0-only */
/* Noticing that the side-band rings have lost records, and since when. */
#ifndef PMUTAP_CAPTURE_OVERRUN_H
#define PMUTAP_CAPTURE_OVERRUN_H

#include "capture/sampler.h"

/* Times are by the clock of the records, which differs from ours in a time namespace. */
struct overrun {
	uint64_t since;		/* when the mappings became unreliable; zero if they are not */
	uint64_t lost;		/* records lost, as of the last time that we asked the events */
	uint64_t reported;	/* the same by the rings' LOST records, which the caller adds up */

	/* private: */
	uint64_t last_pass, last_check, last_calm;
	clockid_t clock;
	int64_t clock_offset;
	bool was_busy;
};

void overrun_init(struct overrun *overrun, clockid_t clock);
uint64_t overrun_now(const struct overrun *overrun);
/* The records lost so far. */
uint64_t overrun_lost(const struct overrun *overrun, struct pmutap_session *session);
/*
 * Call this after each pass over the rings, which began at @start and gave @bytes of
 * records.  Asking the events for their losses is expensive, so that is done only if the
 * rings may have been full, or if the caller has reason to @suspect a loss.  Returns true
 * if it has just set @overrun->since.
 */
bool overrun_check(struct overrun *overrun, struct pmutap_session *session, uint64_t start,
		   size_t bytes, bool suspect);

#endif
