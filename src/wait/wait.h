/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The time that a thread spends off the CPU, as the wall clock accounts for it.  A wait
 * runs from the switch that takes the thread off a CPU to the one that puts it back.
 * The thread is blocked until it is woken, and runnable from then on.
 *
 * Each thread has a total of its blocked time and, separately, of its runnable time.
 * Each full period in either total earns a sample.  With a 10 ms period, three 4 ms
 * sleeps give one sample, and 2 ms carry over.
 *
 * All times are in CLOCK_MONOTONIC.  They are kept only while a wall clock is open.
 */
#ifndef PMUTAP_WAIT_WAIT_H
#define PMUTAP_WAIT_WAIT_H

#include <linux/kernel.h>
#include <linux/ktime.h>
#include <uapi/linux/pmutap.h>

#include "bounds.h"

struct pmutap_snapshot;
struct task_struct;

/* No kernel stack is this deep. */
#define PMUTAP_WAIT_KERNEL_FRAMES	128

/* One for each wall clock of a CPU's, then for each of the thread's own on that CPU. */
#define PMUTAP_WAIT_SLOTS		(2 * PMUTAP_MAX_WALL_PER_LIST)

/**
 * struct pmutap_wait - a thread's current or latest wait
 * @since: when it began
 * @woken: when the thread became runnable, or zero while it is blocked
 * @due: a wake-up before this time is of no interest to pmutap_waker_waking()
 * @reported: when the latest scan of any event sampled it, or else @since
 * @scanned_until: how far the scans of the counter that has each slot have sampled it
 * @scanned_by: that counter's pmutap_wait_cursor::clock
 * @saved_for: the id of an event for which its stacks need not be read again, or zero.
 *	Scans read this without a guard, as a hint.
 * @blocked: the thread's total blocked time before this wait
 * @runnable: its total runnable time before this wait
 * @guessed: the wait began before the thread was watched
 *
 * The waker sets @woken.  The rest is guarded by owning the thread's context.
 */
struct pmutap_wait {
	u64 since;
	u64 woken;
	u64 due;
	u64 reported;
	u64 scanned_until[PMUTAP_WAIT_SLOTS];
	u32 scanned_by[PMUTAP_WAIT_SLOTS];
	u64 saved_for;
	u64 blocked, runnable;
	bool guessed;
};

/**
 * struct pmutap_wait_cursor - how far one counter has got in sampling waits
 * @enabled_since: when it was last enabled; earlier time earns it nothing
 * @scanned_until: if it has no slot, how far its event's scans have sampled the wait
 * @throttled_until: when the budget allows samples of waits again; zero if it does now
 * @clock: the same for the counters that a session has opened as one wall clock, one for each CPU
 * @scan_slot: if it is bound to a CPU, one more than its index in pmutap_wait::scanned_until
 *
 * A thread can fall asleep on one CPU and wake on another.  The counter that sees it wake
 * must then skip what its twin on the first CPU has sampled by scans.  So counters that are
 * bound to a CPU keep their progress in the thread's wait, where they find it by @clock.
 */
struct pmutap_wait_cursor {
	u64 enabled_since;
	u64 scanned_until;
	u64 throttled_until;
	u32 clock;
	u8 scan_slot;
};

/* A thread's stacks during a wait, and what it waits on. */
struct pmutap_wait_stacks {
	const u64 *kernel;
	unsigned int nr_kernel;
	struct pmutap_snapshot *user;	/* NULL if it has no user side, or is current */
	struct pmutap_wait_info object;	/* without its times */
};

/* Begins a wait for a @task that was not seen to leave its CPU, judging by its state now. */
void pmutap_wait_guess(struct pmutap_wait *wait, struct task_struct *task);

static inline void pmutap_wait_begin(struct pmutap_wait *wait, u64 now, bool runnable)
{
	wait->since = now;
	wait->reported = now;
	wait->guessed = false;
	WRITE_ONCE(wait->saved_for, 0);
	WRITE_ONCE(wait->due, 0);
	WRITE_ONCE(wait->woken, runnable ? now : 0);
}

static inline void pmutap_wait_wake(struct pmutap_wait *wait)
{
	if (!READ_ONCE(wait->woken))
		WRITE_ONCE(wait->woken, ktime_get_mono_fast_ns());
}

/* When a wait that has lasted until @end stopped being blocked. */
static inline u64 pmutap_wait_woken(const struct pmutap_wait *wait, u64 end)
{
	return wait->woken ? clamp(wait->woken, wait->since, end) : end;
}

/* Adds the wait to the thread's totals. */
static inline void pmutap_wait_end(struct pmutap_wait *wait, u64 end)
{
	u64 woken = pmutap_wait_woken(wait, end);

	wait->blocked += woken - wait->since;
	wait->runnable += end - woken;
}

/* Notes that a scan has sampled @wait up to @now for the counter of @cursor. */
static inline void pmutap_wait_mark(struct pmutap_wait *wait, struct pmutap_wait_cursor *cursor,
				    u64 now)
{
	wait->reported = now;
	if (!cursor->scan_slot) {
		cursor->scanned_until = now;
		return;
	}
	wait->scanned_until[cursor->scan_slot - 1] = now;
	wait->scanned_by[cursor->scan_slot - 1] = cursor->clock;
}

/* How far scans have sampled @wait for that counter.  A time from an earlier wait does no harm. */
static inline u64 pmutap_wait_scanned_until(const struct pmutap_wait *wait,
					    const struct pmutap_wait_cursor *cursor)
{
	u64 until = cursor->scanned_until;
	unsigned int own = cursor->scan_slot - 1;

	if (!cursor->scan_slot || wait->reported == wait->since)
		return until;
	/* Usually the latest scan was its own. */
	if (wait->scanned_by[own] == cursor->clock && wait->scanned_until[own] == wait->reported)
		return max(until, wait->reported);
	for (unsigned int i = 0; i < PMUTAP_WAIT_SLOTS; i++)
		if (wait->scanned_by[i] == cursor->clock)
			until = max(until, wait->scanned_until[i]);
	return until;
}

#endif /* PMUTAP_WAIT_WAIT_H */
