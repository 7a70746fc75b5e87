/* SPDX-License-Identifier: GPL-2.0-only */
/* An event's kernel counters, as the files of this folder see them. */
#ifndef PMUTAP_SOURCE_SHARED_COUNTERS_H
#define PMUTAP_SOURCE_SHARED_COUNTERS_H

#include <linux/perf_event.h>
#include <linux/xarray.h>

#include "source/shared/shared.h"

/**
 * struct pmutap_shared - the kernel counters of one event
 * @generation: changes when some are replaced; never zero
 * @attr: what they are made with.  Only "pinned" changes after open.
 * @handler: their overflow callback, whose context is this structure
 * @task: whom the event was opened on, or NULL; only ever compared
 * @cpu: as in the open call
 * @hardware: they need the PMU
 * @switchable: they can be stopped whenever the event is disabled
 * @failed: see pmutap_shared_failed()
 * @mutex: guards the next three
 * @wanted: the event is enabled
 * @counters: those that we made, as opposed to those that tasks inherited from perf
 * @nr_counters: they are numbered from zero
 * @node: in pmutap_shared_events
 */
struct pmutap_shared {
	u64 generation;
	struct perf_event_attr attr;
	perf_overflow_handler_t handler;
	const struct task_struct *task;
	int cpu;
	bool hardware;
	bool switchable;
	bool failed;

	struct mutex mutex;
	bool wanted;
	struct xarray counters;
	unsigned long nr_counters;

	struct list_head node;
};

extern struct mutex pmutap_shared_events_mutex;
extern struct list_head pmutap_shared_events;

/* A source's open and close.  The caller fills in the rest of the attributes. */
int pmutap_shared_open(const struct pmutap_request *req, struct pmutap_config *config,
		       perf_overflow_handler_t handler, bool hardware);
void pmutap_shared_close(const struct pmutap_config *config);

/*
 * The kernel counter of @task, or with no @task of the event's CPU; or NULL.
 * With interrupts off, or under rcu_read_lock().  Safe in an NMI.
 */
struct perf_event *pmutap_shared_find(struct pmutap_shared *shared, struct task_struct *task);

/* The operations of the same names in struct pmutap_source. */
void pmutap_shared_cpu_up(void);
void pmutap_shared_exit(void);

#endif /* PMUTAP_SOURCE_SHARED_COUNTERS_H */
