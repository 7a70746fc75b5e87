/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of a recording, and which of them a record belongs to. */
#ifndef PMUTAP_PERFDATA_EVENT_H
#define PMUTAP_PERFDATA_EVENT_H

#include <linux/pmutap.h>

#include "util/dict.h"

/* enum pmutap_thread_state, with zero for a sample that has none. */
#define NR_STATES	(PMUTAP_THREAD_BLOCKED + 1)

/*
 * The kind of interrupt that takes an event's samples.  Only an NMI gets through while the
 * CPU has interrupts off.
 */
enum source_kind {
	SOURCE_UNKNOWN,
	SOURCE_MASKABLE,
	SOURCE_NMI,
};

/* The share of a whole (see struct event) that comes from the events of one name. */
struct event_part {
	const char *name;
	uint64_t weight;
};

struct event {
	struct perf_event_attr attr;
	const char *name;		/* interned */
	enum source_kind interrupts;	/* as the recording says */
	size_t deepest;			/* the depth of its deepest call chain so far */

	/*
	 * Several events can be shown as one, such as cycles on two kinds of core.  The
	 * first of them is the "whole", and has the totals of all.  Most events are their
	 * own whole.  This is NULL until the first sample; profile/join.h sets it.
	 */
	struct event *whole;
	size_t part;			/* in @whole's parts */

	/* The rest is used only in a whole. */
	struct event_part *parts;
	size_t nr_parts, parts_capacity;
	uint64_t period;		/* as it was asked for; zero if it varies */
	bool unweighed;			/* some samples have no period, and weigh one */
	bool summed;			/* some are from `record --aggregate` */
	/* The totals of the samples that passed the filter. */
	uint64_t samples, weight;
	uint64_t state_weight[NR_STATES];
};

/* What an id in a record stands for.  An event has one id for each of its descriptors. */
struct event_id {
	struct event *event;
};

struct event_list {
	struct event **events;
	size_t count, capacity;
	size_t first;			/* the current recording's first event */
	struct dict ids;		/* struct event_id, for the current recording */
};

void event_list_init(struct event_list *list);
void event_list_free(struct event_list *list);
/* The events that are added next are another recording's. */
void event_list_restart(struct event_list *list);
/* @attr is @attr_size bytes, of any version.  @ids need not be aligned. */
struct event *event_list_add(struct event_list *list, const void *attr, size_t attr_size,
			     const void *ids, size_t nr_ids);
struct event_id *event_list_find_id(const struct event_list *list, uint64_t id);
/* Where a sample of such an event has its pid and tid, and its time, in bytes from its header. */
size_t sample_pid_offset(const struct perf_event_attr *attr);
size_t sample_time_offset(const struct perf_event_attr *attr);

/* The event of one of the kernel's records, or NULL. */
struct event *event_of_record(const struct event_list *list,
			      const struct perf_event_header *record);
/* When @record of @event was written, or zero if it does not say. */
uint64_t record_time(const struct event *event, const struct perf_event_header *record);

/* Whether such an event counts nanoseconds: cpu-clock or task-clock. */
static inline bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* Whether its weights are nanoseconds. */
bool event_is_clock(const struct event *event);
/* The period of every sample, or zero if that varies. */
uint64_t event_fixed_period(const struct event *event);
/* Whether its samples say what their thread was doing, as the wall clock's do. */
bool event_has_states(const struct event *event);
/* Whether they also describe each wait and its waker. */
bool event_describes_waits(const struct event *event);
/* Whether @name is the event's, with or without its PMU and modifiers. */
bool event_is_named(const struct event *event, const char *name);
const char *state_name(enum pmutap_thread_state state);
/* The same as a frame, in brackets; interned. */
const char *state_label(enum pmutap_thread_state state);

#endif
