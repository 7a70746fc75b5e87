/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event is what a descriptor names, as in perf.  It does no counting itself: it has
 * one counter for each task or CPU that it observes (see counter/counter.h).
 */
#ifndef PMUTAP_EVENT_EVENT_H
#define PMUTAP_EVENT_EVENT_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>

#include "encode/record.h"
#include "event/exited.h"
#include "event/group_lock.h"
#include "event/phase.h"
#include "event/session.h"
#include "source/source.h"

struct pmutap_account;
struct pmutap_bpf;
struct pmutap_wall_event;

/* What an event needs done at a context switch, besides stopping and starting its counters. */
enum pmutap_need {
	PMUTAP_NEED_SWITCH_RECORDS	= BIT(0),
	PMUTAP_NEED_SOFT		= BIT(1),	/* tell source/soft.c */
	PMUTAP_NEED_CGROUP		= BIT(2),	/* see whether the next task is inside */
	PMUTAP_NEED_WAITS		= BIT(3),	/* sample the time spent off the CPU */
};

/* The costly kinds of event, of which one task or CPU may have only a few; see bounds.h. */
enum pmutap_quota {
	PMUTAP_QUOTA_NONE,
	PMUTAP_QUOTA_SHARED,		/* on the kernel's counters, and without privilege */
	PMUTAP_QUOTA_WAITS,
};

/* Which of an event's counters have their first period cut short; see pmutap_period_stagger(). */
enum pmutap_stagger {
	PMUTAP_STAGGER_NONE,
	PMUTAP_STAGGER_ALL_BUT_FIRST,
	PMUTAP_STAGGER_ALL,
};

/* Each field is constant once the event is open, unless its comment names a guard. */
struct pmutap_event {
	/* What every sample reads. */
	struct pmutap_encoder encoder;
	bool drop_user, drop_kernel, drop_idle, drop_guest;
	bool special;			/* a sample needs more than those four tests, and BPF */
	bool varies;			/* its periods are not all the same */
	bool skids;			/* it counts user mode only, but may interrupt later */
	bool shares_phase;		/* its tasks continue each other's periods */
	bool restricted;		/* opened without privilege */
	u8 thread_state;		/* PERF_SAMPLE_WEIGHT of a running thread's samples */
	u64 interval;			/* frequency mode: nanoseconds between samples */
	struct pmutap_bpf __rcu *bpf;	/* the group's lock */

	struct pmutap_config config;
	struct pmutap_attr attr;
	struct pmutap_options options;
	int cpu;			/* or -1 to follow the task */
	struct task_struct *task;	/* NULL for a CPU's or a cgroup's event */
	struct cgroup *cgroup;
	struct pid *opener, *opener_process;
	struct pmutap_session *session;
	struct pmutap_account *account;	/* NULL unless restricted */
	struct pmutap_wall_event *wall;	/* opaque; see wall/wall.h */
	unsigned long hooks;		/* mask of the enum pmutap_hook that it holds */
	unsigned int needs;		/* mask of enum pmutap_need */
	enum pmutap_quota quota;
	enum pmutap_stagger stagger;
	bool keeps_late_periods;	/* they add to a sample's weight, and are not skipped */
	bool takes_bpf;
	struct mutex control_mutex;	/* keeps kernel counters in step with the meters */

	/* The counter that it was opened on, which lasts as long as the event does; or NULL. */
	struct pmutap_counter *origin;
	/*
	 * A counter is added at the tail under "lock", so an inherited one follows its
	 * parent's.  Removing one needs the group's lock too, held for writing.
	 */
	struct list_head counters;
	raw_spinlock_t lock;
	atomic_t nr_live;		/* counters whose tasks have not exited */
	atomic_t nr_staggered;		/* picks the next counter's first period */
	atomic64_t inherit_failures;
	bool closing;			/* the group's lock; hooks read it without */
	struct pmutap_exited exited;

	struct pmutap_group_lock *group;	/* guards the next two */
	struct pmutap_event *leader;
	struct list_head members;	/* a circular list of the group, in the order of opening */

	/* The rest of the state is guarded by owning pmutap_ring_context(). */
	struct pmutap_phase phase;
	u32 page_seq;			/* perf_event_mmap_page::lock */
	struct pmutap_tally deferred_tally;	/* of samples that waited for their stack */
	/*
	 * Some records are written a while after their cause.  Each notes the epoch, and
	 * is dropped if a disable or a close has begun a new one in between.
	 */
	atomic_t epoch;

	/* No sample touches the rest, which other CPUs write. */
	wait_queue_head_t waiters ____cacheline_aligned;
	struct list_head node;		/* in the list of all events, under its mutex */
	void (*release)(struct pmutap_event *event);
	struct kref ref;
};

/* Whether threads other than the one that it was opened on get counters of their own. */
static inline bool pmutap_has_many_counters(const struct pmutap_event *event)
{
	return event->attr.inherit || event->options.flags & PMUTAP_F_PROCESS;
}

/* Whether every task that it observed has gone. */
static inline bool pmutap_event_hung_up(const struct pmutap_event *event)
{
	/* Pairs with the decrement in the exit hook, which follows the last record. */
	return !atomic_read_acquire(&event->nr_live);
}

/* An id for an event or a counter, which is never reused. */
u64 pmutap_new_id(void);

/* Opens that have succeeded since the module was loaded. */
u64 pmutap_events_opened(void);

/* The rest may sleep. */

/*
 * Makes an event with its source open and no counter yet, or returns an ERR_PTR().  It
 * takes its own references to what @req names.  @leader leads the group that it is to
 * join, or is NULL.  The last put calls @release, to free what the caller has added.
 */
struct pmutap_event *pmutap_event_alloc(struct pmutap_request *req, struct pmutap_event *leader,
					struct pmutap_session *session,
					void (*release)(struct pmutap_event *event));
void pmutap_event_put(struct pmutap_event *event);

/* Counts it as opened, and lets pmutap_next_own_event() find it. */
void pmutap_event_publish(struct pmutap_event *event);

/*
 * Steps through the events that the calling thread opened, some of which may be closing.
 * Returns a reference to the one after @last, or to the first if @last is NULL, and drops
 * the reference to @last.
 */
struct pmutap_event *pmutap_next_own_event(struct pmutap_event *last);

#endif /* PMUTAP_EVENT_EVENT_H */
