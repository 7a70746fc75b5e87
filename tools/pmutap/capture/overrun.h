/* SPDX-License-Identifier: GPL-2.0-only */
/* Noticing that the side-band rings have lost records, and since when. */
#ifndef PMUTAP_CAPTURE_OVERRUN_H
#define PMUTAP_CAPTURE_OVERRUN_H

#include "capture/sampler.h"

/* Times are those of the records. */
struct overrun {
	uint64_t since;		/* the mappings have been in doubt; zero if they are not */
	uint64_t lost;		/* records, as far as we have asked */
	uint64_t reported;	/* the same, by the rings' LOST records; the caller adds those up */

	/* private: */
	uint64_t last_pass, last_check, last_calm;
	int64_t clock_offset;
	bool was_busy;
};

void overrun_init(struct overrun *overrun);
uint64_t overrun_now(const struct overrun *overrun);
/* The records lost so far. */
uint64_t overrun_lost(const struct overrun *overrun, struct pmutap_session *session);
/*
 * After a pass over the rings that began at @start and gave @bytes.  To ask the
 * events is dear, so that is done only if the rings may have been full, or if
 * we @suspect it.  Returns true if it has set @overrun->since.
 */
bool overrun_check(struct overrun *overrun, struct pmutap_session *session, uint64_t start,
		   size_t bytes, bool suspect);

#endif
