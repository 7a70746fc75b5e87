/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The shared sources have the kernel's perf count for them.  That serves hardware
 * events while the PMU stays with the kernel's driver, and also tracepoints and page
 * faults.
 *
 * Such an event has kernel counters, which are perf events made by
 * perf_event_create_kernel_counter().  There is one for each task or CPU that it was
 * opened on, and perf makes more for new tasks, just as we make counters for them.
 *
 * Perf's calls to enable and disable sleep, so a meter cannot start or stop its kernel
 * counter.  That runs on, and the meter only decides which of its counts and overflows
 * belong to the event.
 */
#ifndef PMUTAP_SOURCE_SHARED_SHARED_H
#define PMUTAP_SOURCE_SHARED_SHARED_H

#include "source/source.h"

/* All but the last five may sleep, and are called without cpus_read_lock(). */

/*
 * Gives @task a kernel counter unless it has inherited one; with no @task, the
 * event's CPU.  The fork hook must be registered first.
 */
int pmutap_shared_attach(struct pmutap_shared *shared, struct task_struct *task, u64 period);
/* Releases all the event's kernel counters.  No meter may be using any. */
void pmutap_shared_detach(struct pmutap_shared *shared);
/* Refuses @req for the error that an attach gave. */
int pmutap_shared_refuse(const struct pmutap_shared *shared, struct pmutap_request *req, int err);

/* After the event's meters were enabled or disabled; the caller serialises these. */
void pmutap_shared_enable(struct pmutap_shared *shared, bool enabled);
/* Before the event's meters are given a new period. */
void pmutap_shared_set_period(struct pmutap_shared *shared, u64 period);

/*
 * Kernel counters cannot form a group, so the members of a group are pinned to the PMU
 * instead.  Returns true if the event already has kernel counters that are not pinned.
 * Each meter stops using its own when it is next updated, and the caller must then
 * replace them.
 */
bool pmutap_shared_pin(struct pmutap_shared *shared);
/* Whether the PMU has room for this event and the others that are pinned with it. */
int pmutap_shared_check_room(struct pmutap_shared *shared, struct pmutap_request *req);

bool pmutap_shared_pinned(const struct pmutap_shared *shared);
/* Whether a pinned counter has found no room since the event was last enabled. */
bool pmutap_shared_failed(const struct pmutap_shared *shared);

/* The fork hook, for every new task. */
void pmutap_shared_fork(struct task_struct *child);
/* Whether perf has given @child a kernel counter like that of @meter, its parent's. */
bool pmutap_shared_inherited(struct pmutap_meter *meter, struct pmutap_meter *child_meter,
			     struct task_struct *child);
/* The hook for the moment before perf frees the current task's counters. */
void pmutap_shared_last_count(void);

#endif /* PMUTAP_SOURCE_SHARED_SHARED_H */
