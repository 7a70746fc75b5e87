/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event is what a descriptor names.  It has one counter for each task or
 * CPU that it observes, and each counter sits in that task's or CPU's context.
 *
 * A context is "held" by the owner of the CPU that it is on, or, while it is on
 * none, by whoever has its lock.  Holding it guards all its counters.
 * Documentation/architecture.md has the whole account of the locking.
 */
#ifndef PMUTAP_EVENT_EVENT_H
#define PMUTAP_EVENT_EVENT_H

#include <linux/hrtimer.h>
#include <linux/kref.h>
#include <linux/llist.h>
#include <linux/rwsem.h>

#include "bounds.h"
#include "encode/record.h"
#include "source/source.h"

/* A thread's time off the CPU, in CLOCK_MONOTONIC, kept while a wall clock is open. */
struct pmutap_wait {
	u64 since;
	u64 woken;		/* zero while it is blocked; set by the waker */
	u64 reported;		/* its beginning, or the latest scan of any event */
	/* A CPU's wall clocks have no counter here to keep their "swept_until" in. */
	u64 scanned_until[PMUTAP_MAX_WALL_PER_LIST];
	u64 blocked, runnable;	/* totals before this wait */
};

/* What a context needs at a switch besides its counters.  Kept until it is empty. */
enum pmutap_need {
	PMUTAP_NEED_SWITCH_RECORDS	= BIT(0),
	PMUTAP_NEED_SOFT		= BIT(1),
	PMUTAP_NEED_CGROUP		= BIT(2),
	PMUTAP_NEED_WAITS		= BIT(3),
};

struct pmutap_context {
	struct hlist_node hash;		/* RCU; the table's lock */
	struct task_struct *task;	/* NULL for a CPU's context */
	raw_spinlock_t lock;
	int cpu;			/* where it is, or -1 */

	/* The holder's. */
	int last_cpu;
	unsigned int nr_counters;
	unsigned int needs;
	bool contended;			/* its groups did not all fit last time */
	bool dead;			/* out of the table; takes no counter */
	bool seen;			/* since when "cpu" tells the truth */
	const struct pmutap_source *user_source; /* whose counters the task may read */
	u64 time;			/* on a CPU, up to "stamp" */
	u64 stamp;
	struct pmutap_wait wait;
	struct pmutap_saved_stacks *saved_stacks;	/* its stacks during a wait; "lock" */

	refcount_t refs;
	struct list_head node;		/* RCU; the table's lock */
	struct rcu_head rcu;

	/* Counters for any CPU, then those for CPU 0, CPU 1 and so on.  The holder's. */
	struct hlist_head lists[];
};

enum pmutap_state {
	PMUTAP_GONE,		/* its task has exited, or its event is closing */
	PMUTAP_ERROR,		/* pinned, and found no room */
	PMUTAP_OFF,
	PMUTAP_ON,
};

struct pmutap_totals {
	u64 count;
	u64 running;
	u64 waiting;		/* enabled and not running: no torn read exceeds 100% */
};

/* All but the last two fields belong to the holder of its context. */
struct pmutap_counter {
	struct pmutap_meter meter;
	struct pmutap_event *event;
	struct pmutap_budget *budget;	/* its session's, on the CPU where it runs */
	int overflows_left;		/* PERF_EVENT_IOC_REFRESH; zero for no end */
	bool throttled;
	bool probing;			/* for a livelock, with its next sample */
	bool running;
	u8 state;
	struct pmutap_tally tally;

	struct pmutap_context *ctx;
	struct hlist_node node;
	struct pmutap_counter *leader;
	struct pmutap_counter *sibling;	/* the next in its group */
	u64 time_running, time_waiting;	/* up to the context's time "stamp" */
	u64 stamp;
	u64 count_at_start;
	u64 enabled_since;		/* CLOCK_MONOTONIC */
	bool spent;			/* its last overflow came; to be switched off */
	bool on_exec;			/* to be enabled by the next exec */

	/* Of a leader, for its group. */
	u64 turn;			/* when it last won the hardware */
	bool hardware;
	bool outside;			/* the running task is not in its cgroup */
	bool tried;

	/* These belong to overflow.c. */
	u32 last_cost, hidden_cost;
	u32 fingerprint;

	/* These belong to period.c. */
	bool slowed;
	u64 sampled_at;
	u64 checked_at, checked_triggers;
	u64 periods_pending;

	/* These belong to wall.c. */
	u64 scanned_until;		/* its scans have accounted for its task up to here */
	u64 waits_resume;		/* while the budget stops samples of waits: until when */
	u8 scan_slot;			/* a CPU's: from 1, in pmutap_wait::scanned_until */

	bool read_pending;		/* it was enabled when its task exited, */
	int exit_epoch;			/* and this was its event's epoch */
	bool detached;			/* on its way to the reaper */
	struct llist_node detached_node;
	struct list_head event_node;	/* see pmutap_event::counters */
};

/* How far a period has got, between one task's turn on a CPU and the next's. */
struct pmutap_phase {
	u64 period;		/* zero until a counter has run */
	u64 weight;
	s64 left;
	u64 since_sample;
	bool slowed;
};

/*
 * The group's lock, which an event shares with all that were ever in a group with it.
 * Held for reading, it keeps the group as it is and its counters from being freed;
 * forks still add counters, and exits still retire them.
 */
struct pmutap_group_lock {
	struct rw_semaphore sem;
	struct kref ref;
};

/* Constant after open, unless a guard is named. */
struct pmutap_event {
	struct pmutap_encoder encoder;
	bool drop_user, drop_kernel, drop_idle, drop_guest;
	bool special;			/* a sample needs more than those four tests */
	bool varies;			/* its periods are not all the same */
	bool skids;			/* it counts user mode only, but may interrupt later */
	bool shares_phase;		/* its tasks continue each other's periods */
	bool restricted;		/* opened without privilege */
	bool wall;
	u64 interval;			/* frequency mode: nanoseconds between samples */
	struct pmutap_bpf __rcu *bpf;	/* the group's lock */

	struct pmutap_config config;
	struct pmutap_attr attr;
	struct pmutap_options options;
	int cpu;
	struct task_struct *task;
	struct cgroup *cgroup;
	struct pid *opener, *opener_process;
	struct pmutap_session *session;
	struct pmutap_account *account;	/* NULL unless restricted */
	unsigned long hooks;
	struct pmutap_scanner *scanner;
	u32 wait_cost;			/* of the last sample of a wait that was timed; no guard */
	struct mutex control_mutex;	/* keeps kernel counters in step with the meters */

	/* The counter that it was opened on, which lasts as long as it does; or NULL. */
	struct pmutap_counter *origin;
	/*
	 * Added to at the tail under "lock", so a copy follows what it was copied
	 * from.  Taken from with the group's lock held for writing too.
	 */
	struct list_head counters;
	raw_spinlock_t lock;
	atomic_t nr_live;
	struct pmutap_counter *dying;	/* its last, while that task is still exiting; "lock" */
	atomic64_t inherit_failures;
	bool closing;

	struct list_head node;		/* see event.c */
	struct llist_head unreaped;	/* these two belong to reap.c */
	struct work_struct reaper;

	struct pmutap_group_lock *group;	/* guards the next five */
	bool wall_started;
	struct pmutap_event *leader;
	struct list_head members;	/* a ring of the group, in the order of opening */
	struct pmutap_totals exited_totals;
	struct pmutap_tally exited_tally;

	struct pmutap_phase phase;	/* the owner of its CPU */
	atomic_t nr_staggered;		/* see period.c */
	u32 page_seq;			/* the holder of the origin's context */

	/* These belong to finish.c. */
	atomic_t epoch;
	struct pmutap_tally finisher;

	struct kref ref;
};

static inline bool pmutap_has_many_counters(const struct pmutap_event *event)
{
	return event->attr.inherit || event->options.flags & PMUTAP_F_PROCESS;
}

#define pmutap_for_each_member(counter, group) \
	for (struct pmutap_counter *counter = (group); counter; counter = counter->sibling)

static inline struct pmutap_counter *pmutap_counter_of(struct hlist_node *node)
{
	return hlist_entry_safe(node, struct pmutap_counter, node);
}

static inline struct pmutap_counter *pmutap_first_on(struct pmutap_context *ctx, unsigned int cpu)
{
	return pmutap_counter_of(ctx->lists[0].first ?: ctx->lists[1 + cpu].first);
}

static inline struct pmutap_counter *pmutap_next_on(struct pmutap_counter *counter,
						    unsigned int cpu)
{
	if (counter->node.next || counter->event->cpu >= 0)
		return pmutap_counter_of(counter->node.next);
	return pmutap_counter_of(counter->ctx->lists[1 + cpu].first);
}

/* The counters of a context that may run on @cpu. */
#define pmutap_for_each_on(counter, ctx, cpu) \
	for (struct pmutap_counter *counter = pmutap_first_on(ctx, cpu); counter; \
	     counter = pmutap_next_on(counter, cpu))

#endif /* PMUTAP_EVENT_EVENT_H */
