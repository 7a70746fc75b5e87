/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A counter is one event on one task or CPU, and lives in the context of that task or
 * CPU.  An event that is inherited, or that covers a process, has a counter on each
 * thread.  The counters of a group's events on one task form a group too.
 */
#ifndef PMUTAP_COUNTER_COUNTER_H
#define PMUTAP_COUNTER_COUNTER_H

#include <linux/llist.h>

#include "counter/context.h"
#include "counter/period.h"
#include "event/event.h"

enum pmutap_state {
	PMUTAP_GONE,		/* its task has exited, or its event is closing */
	PMUTAP_ERROR,		/* it is pinned, and found no room on the PMU */
	PMUTAP_OFF,
	PMUTAP_ON,
};

/* All but the last two fields are guarded by owning its context. */
struct pmutap_counter {
	struct pmutap_meter meter;
	struct pmutap_event *event;
	struct pmutap_budget *budget;	/* its session's, on the CPU where it runs */
	int overflows_left;		/* PERF_EVENT_IOC_REFRESH; zero for no limit */
	bool throttled;
	bool probing;			/* its next sample tests for a livelock */
	bool running;			/* its source has started its meter */
	u8 state;			/* enum pmutap_state */
	struct pmutap_tally tally;

	struct pmutap_context *ctx;
	struct hlist_node node;		/* in one of that context's lists */
	struct pmutap_counter *leader;
	struct pmutap_counter *sibling;	/* the next in its group */
	u64 time_running, time_waiting;	/* up to "stamp" */
	u64 stamp;			/* by pmutap_context_time() */
	u64 count_at_start;		/* to go back to, if its group fails to start */
	bool spent;			/* its last overflow came; to be switched off */
	bool on_exec;			/* to be enabled by the next exec */

	/* A leader keeps these for its group. */
	u64 turn;			/* when it last got onto the PMU */
	bool hardware;			/* some member needs the PMU */
	bool outside;			/* the running task is not in its cgroup */
	bool tried;			/* it has had its chance in this rotation */

	struct pmutap_sample_cost cost;
	struct pmutap_period period;
	struct pmutap_wait_cursor waits;

	/* An exit or an exec detaches it from its task, and queues it for the exit worker. */
	bool detached;
	bool read_pending;		/* a READ record is due, for inherit_stat */
	int exit_epoch;			/* its event's epoch when it was detached */
	struct llist_node detached_node;
	struct list_head event_node;	/* see pmutap_event::counters */
};

/* Each counter of the group that @group leads, the leader first. */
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

/* Each counter of a context that may run on @cpu. */
#define pmutap_for_each_on(counter, ctx, cpu) \
	for (struct pmutap_counter *counter = pmutap_first_on(ctx, cpu); counter; \
	     counter = pmutap_next_on(counter, cpu))

/* The counters of @ctx that are bound to @cpu, or with -1 to none. */
static inline struct hlist_head *pmutap_list_on(struct pmutap_context *ctx, int cpu)
{
	return &ctx->lists[1 + cpu];
}

/* The list of @ctx in which a counter of @event belongs. */
static inline struct hlist_head *pmutap_list_for(struct pmutap_context *ctx,
						 const struct pmutap_event *event)
{
	return pmutap_list_on(ctx, event->cpu);
}

/*
 * The context whose owner may write to the event's ring.  For an event that is bound to a
 * CPU, that is the CPU's.  An event opened with cpu = -1 can have a ring only if it has a
 * single counter, and then it is the context of that counter's task.
 */
static inline struct pmutap_context *pmutap_ring_context(const struct pmutap_event *event)
{
	return event->cpu < 0 ? event->origin->ctx : per_cpu(pmutap_cpu_context, event->cpu);
}

/* Building a record needs the CPU too, for its scratch buffer. */
static __always_inline void pmutap_assert_ring_writer(const struct pmutap_event *event)
{
	pmutap_assert_owner();
	if (IS_ENABLED(CONFIG_PROVE_LOCKING) && rcu_access_pointer(event->encoder.output.ring))
		pmutap_assert_context_owner(pmutap_ring_context(event));
}

/* For the owner of @ctx: its counter of @event, or NULL. */
struct pmutap_counter *pmutap_counter_find(struct pmutap_context *ctx,
					   const struct pmutap_event *event);

/*
 * A blank counter of @event, charged to the event's user; or an ERR_PTR().  With @atomic
 * it does not sleep.  pmutap_counter_create() makes one that is ready to count.
 */
struct pmutap_counter *pmutap_counter_alloc(struct pmutap_event *event, bool atomic);
/* It must be in no context's list, and not in its event's. */
void pmutap_counter_free(struct pmutap_counter *counter);
u64 pmutap_counters_alive(void);

int pmutap_counters_init(void);
void pmutap_counters_exit(void);

#endif /* PMUTAP_COUNTER_COUNTER_H */
