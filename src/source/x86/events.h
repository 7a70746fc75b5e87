/* SPDX-License-Identifier: GPL-2.0-only */
/* How an event is encoded for the general counters of Intel and AMD. */
#ifndef PMUTAP_SOURCE_X86_EVENTS_H
#define PMUTAP_SOURCE_X86_EVENTS_H

#include <linux/bitfield.h>
#include <linux/perf_event.h>

#include "source/source.h"
#include "source/x86/pmu.h"

/* A configuration's code is its event select, not yet enabled.  Its aux holds: */
#define PMUTAP_X86_COUNTERS	GENMASK_ULL(7, 0)	/* those that can count it */
#define PMUTAP_X86_CORE		GENMASK_ULL(15, 8)	/* the kind of core that it is for */
#define PMUTAP_X86_GENERIC	GENMASK_ULL(23, 16)	/* 1 + its perf_hw_id, or 0 if raw */

/* The counters of @pmu that can count an event. */
static inline u8 pmutap_x86_counters_for(const struct pmutap_x86_pmu *pmu,
					 const struct pmutap_config *config)
{
	enum pmutap_x86_core core = FIELD_GET(PMUTAP_X86_CORE, config->aux);
	unsigned int generic = FIELD_GET(PMUTAP_X86_GENERIC, config->aux);

	if ((core != PMUTAP_CORE_ANY && core != pmu->core) || (generic && !pmu->events[generic - 1]))
		return 0;
	return FIELD_GET(PMUTAP_X86_COUNTERS, config->aux) & pmu->counters;
}

/* Both vendors have the same code for it. */
static inline bool pmutap_x86_is_instructions(u64 code)
{
	return (code & AMD64_EVENTSEL_EVENT) == 0xc0;
}

/* Fills in @config, but takes no counter.  Fails as a source's open does. */
int pmutap_x86_encode(struct pmutap_request *req, struct pmutap_config *config);

void pmutap_x86_events_init(void);

#endif /* PMUTAP_SOURCE_X86_EVENTS_H */
