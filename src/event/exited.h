/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What an event keeps of the counters whose tasks have exited, or lost them in an exec.
 * Such a counter is added to the sums here and then freed.
 */
#ifndef PMUTAP_EVENT_EXITED_H
#define PMUTAP_EVENT_EXITED_H

#include <linux/llist.h>
#include <linux/workqueue.h>

#include "encode/record.h"
#include "event/read_format.h"

struct pmutap_counter;

/**
 * struct pmutap_exited - an event's counters that no longer count
 * @totals: the counts and times of those that were freed; guarded by the group's lock
 * @tally: their statistics; guarded by the group's lock
 * @last: the event's last counter, while its task is still exiting; guarded by the event's lock
 * @queue: counters that are not added yet, because the group's lock was taken
 * @work: waits for that lock, and empties @queue
 */
struct pmutap_exited {
	struct pmutap_totals totals;
	struct pmutap_tally tally;
	struct pmutap_counter *last;
	struct llist_head queue;
	struct work_struct work;
};

#endif /* PMUTAP_EVENT_EXITED_H */
