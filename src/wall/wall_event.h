/* SPDX-License-Identifier: GPL-2.0-only */
/* What the wall clock keeps for each of its events.  No other folder looks inside. */
#ifndef PMUTAP_WALL_WALL_EVENT_H
#define PMUTAP_WALL_WALL_EVENT_H

#include <linux/types.h>

struct pmutap_scanner;

/**
 * struct pmutap_wall_event - the wall clock's part of an event
 * @scanner: NULL in the light mode, and until the event has started
 * @wait_cost: nanoseconds that the last timed sample of a wait took; needs no guard
 * @watching: pmutap_wall_watch() has succeeded; guarded by the group's lock
 */
struct pmutap_wall_event {
	struct pmutap_scanner *scanner;
	u32 wait_cost;
	bool watching;
};

#endif /* PMUTAP_WALL_WALL_EVENT_H */
