/* SPDX-License-Identifier: GPL-2.0-only */
/* What the wall clock keeps for each of its events.  No other folder looks inside. */
#ifndef PMUTAP_WALL_WALL_EVENT_H
#define PMUTAP_WALL_WALL_EVENT_H

#include <linux/types.h>

struct pmutap_scanner;

/* Samples of these kinds differ much in what they take. */
enum pmutap_wall_cost {
	PMUTAP_COST_WAIT,
	PMUTAP_COST_WAKER,
	PMUTAP_COST_BARE_WAKER,		/* it has no user side */
	PMUTAP_NR_WALL_COSTS,
};

/**
 * struct pmutap_wall_event - the wall clock's part of an event
 * @scanner: NULL in the light mode, and until the event has started
 * @costs: nanoseconds that the last timed sample of each kind took; needs no guard
 * @wakers: see struct pmutap_stats
 * @wakers_missed: likewise
 * @watching: pmutap_wall_watch() has succeeded; guarded by the group's lock
 */
struct pmutap_wall_event {
	struct pmutap_scanner *scanner;
	u32 costs[PMUTAP_NR_WALL_COSTS];
	atomic64_t wakers, wakers_missed;
	bool watching;
};

#endif /* PMUTAP_WALL_WALL_EVENT_H */
