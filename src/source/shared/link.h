/* SPDX-License-Identifier: GPL-2.0-only */
/* What a meter of a shared source knows of the kernel counter that feeds it. */
#ifndef PMUTAP_SOURCE_SHARED_LINK_H
#define PMUTAP_SOURCE_SHARED_LINK_H

#include <linux/types.h>
#include <asm/local.h>

struct perf_event;

/**
 * struct pmutap_link - from a meter to its kernel counter
 * @counter: the kernel counter, or NULL if none was found
 * @key: @counter may be used for as long as counter_key() returns this
 * @id: perf's id for it, which is never reused
 * @waited: its time off the PMU, as of @stamp
 * @stamp: local_clock() when its times were last read
 * @count: what it had counted by then
 * @period_time: while it is @halted, how long its next period will take to count, or zero
 * @halted_at: when that began
 * @next_tick: the first after that, at which perf is expected to restart it
 * @inheritable: the generation of kernel counters that its task's children are known to get
 * @missed: the overflows or hits that came while the CPU had another owner
 * @aligned: the meter and the counter agree on how much of the period is left
 * @halted: perf is throttling it
 */
struct pmutap_link {
	struct perf_event *counter;
	u64 key;
	u64 id;
	u64 waited;
	u64 stamp;
	u64 count;
	u64 period_time;
	u64 halted_at;
	u64 next_tick;
	u64 inheritable;
	local_t missed;
	bool aligned;
	bool halted;
};

#endif /* PMUTAP_SOURCE_SHARED_LINK_H */
