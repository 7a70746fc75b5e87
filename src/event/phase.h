/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An inherited event that is bound to a CPU has a counter for each task, but only one
 * of them runs at a time.  Each continues the period where the last one stopped;
 * otherwise a task shorter than a period would never be sampled.
 */
#ifndef PMUTAP_EVENT_PHASE_H
#define PMUTAP_EVENT_PHASE_H

#include <linux/types.h>

/**
 * struct pmutap_phase - the state of the period that the last counter left unfinished
 * @period: as in its meter; zero until a counter has run
 * @weight: as in its meter
 * @left: as in its meter
 * @since_sample: running time since the last sample
 * @counted: the events in that time
 * @slowed: frequency mode: that sample found the event much rarer than before
 */
struct pmutap_phase {
	u64 period;
	u64 weight;
	s64 left;
	u64 since_sample;
	u64 counted;
	bool slowed;
};

#endif /* PMUTAP_EVENT_PHASE_H */
