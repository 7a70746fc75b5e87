// SPDX-License-Identifier: GPL-2.0-only
#include "counter/context.h"
#include "counter/count.h"
#include "counter/counter.h"
#include "counter/period.h"
#include "counter/user_page.h"
#include "event/event.h"
#include "event/visibility.h"
#include "sample/overflow.h"
#include "sched/schedule.h"
#include "task/link.h"
#include "wall/off_cpu.h"

static void counter_reloaded(struct pmutap_meter *meter)
{
	pmutap_user_page_update(container_of(meter, struct pmutap_counter, meter), local_clock());
}

static void set_counter_state(struct pmutap_counter *counter, bool enabled)
{
	if (!enabled) {
		pmutap_throttle_settle(counter);
		pmutap_counter_switch_off(counter);
		return;
	}
	if (counter->event->needs & PMUTAP_NEED_WAITS)
		counter->waits.enabled_since = ktime_get_mono_fast_ns();
	WRITE_ONCE(counter->state, PMUTAP_ON);
}

struct pmutap_counter *pmutap_counter_create(struct pmutap_event *event, u64 period, bool enabled,
					     bool atomic)
{
	struct pmutap_counter *counter = pmutap_counter_alloc(event, atomic);

	if (IS_ERR(counter))
		return counter;
	counter->on_exec = event->attr.enable_on_exec;
	counter->tally.stream_id = pmutap_new_id();
	counter->meter.config = &event->config;
	counter->meter.expire = pmutap_overflow_for(event);
	counter->meter.skip = pmutap_period_skip;
	counter->meter.halted = pmutap_period_halt;
	counter->meter.evict = pmutap_counter_evict;
	if (event->config.user_read)
		counter->meter.reloaded = counter_reloaded;
	pmutap_period_set(counter, period);
	pmutap_period_stagger(counter);
	set_counter_state(counter, enabled);
	return counter;
}

void pmutap_counter_set_enabled(struct pmutap_counter *counter, bool enabled, u64 now)
{
	pmutap_group_pause(counter->leader, now);
	set_counter_state(counter, enabled);
	pmutap_group_resume(counter->leader, now);
}

int pmutap_counter_admit(struct pmutap_context *ctx, const struct pmutap_event *event)
{
	static const unsigned int quotas[] = {
		[PMUTAP_QUOTA_NONE]	= PMUTAP_MAX_PER_LIST,
		[PMUTAP_QUOTA_SHARED]	= PMUTAP_MAX_SHARED_PER_LIST,
		[PMUTAP_QUOTA_WAITS]	= PMUTAP_MAX_WALL_PER_LIST,
	};
	unsigned int length = 0, alike = 0;
	struct pmutap_counter *counter;

	pmutap_assert_context_owner(ctx);
	if (ctx->dead)
		return -ESRCH;
	hlist_for_each_entry(counter, pmutap_list_for(ctx, event), node) {
		if (counter->event == event)
			return -EEXIST;
		length++;
		alike += counter->event->quota == event->quota;
	}
	return length < PMUTAP_MAX_PER_LIST && alike < quotas[event->quota] ? 0 : -ENOSPC;
}

/* The task may read counters for as long as it has an event that asked for that. */
static void update_user_access(struct pmutap_context *ctx, const struct pmutap_source *source)
{
	struct pmutap_counter *counter;

	ctx->user_source = NULL;
	for (unsigned int i = 0; i <= nr_cpu_ids; i++)
		hlist_for_each_entry(counter, &ctx->lists[i], node)
			if (counter->event->config.user_read)
				ctx->user_source = source;
	if (ctx->cpu >= 0)
		source->user_access(ctx->user_source);
}

static void update_group(struct pmutap_counter *leader)
{
	leader->hardware = false;
	pmutap_for_each_member(counter, leader)
		leader->hardware |= counter->meter.config->source->hardware;
}

void pmutap_counter_link(struct pmutap_counter *counter, struct pmutap_context *ctx,
			 struct pmutap_counter *leader)
{
	struct pmutap_event *event = counter->event;
	u64 now = local_clock();

	pmutap_assert_context_owner(ctx);
	refcount_inc(&ctx->refs);
	counter->ctx = ctx;
	counter->meter.task = ctx->task;
	counter->stamp = pmutap_context_time(ctx, now);
	WRITE_ONCE(ctx->needs, ctx->needs | event->needs);
	if (event->cgroup)
		smp_mb();	/* pairs with pmutap_on_cgroup_move() */
	counter->outside = ctx->cpu >= 0 && !pmutap_in_cgroup(event, current);

	if (leader) {
		struct pmutap_counter **tail = &leader->sibling;

		pmutap_group_pause(leader, now);
		while (*tail)
			tail = &(*tail)->sibling;
		*tail = counter;
		counter->leader = leader;
	}
	update_group(counter->leader);

	pmutap_off_cpu_link(counter);
	hlist_add_tail_rcu(&counter->node, pmutap_list_for(ctx, event));
	ctx->nr_counters++;
	if (event->config.user_read)
		update_user_access(ctx, event->config.source);

	atomic_inc(&event->nr_live);
	raw_spin_lock(&event->lock);
	list_add_tail(&counter->event_node, &event->counters);
	raw_spin_unlock(&event->lock);

	pmutap_group_resume(counter->leader, now);
}

static void stand_alone(struct pmutap_counter *counter, bool outside)
{
	counter->leader = counter;
	counter->sibling = NULL;
	counter->outside = outside;
	update_group(counter);
}

static void unlink_from_group(struct pmutap_counter *counter, u64 now)
{
	struct pmutap_counter *leader = counter->leader, *rest = counter->sibling;
	struct pmutap_counter **link = &leader->sibling;

	if (counter != leader) {
		while (*link != counter)
			link = &(*link)->sibling;
		*link = rest;
		stand_alone(counter, false);
		update_group(leader);
		pmutap_group_resume(leader, now);
		return;
	}

	/* No member is pinned, so starting one does not look at those that are still to come. */
	leader->sibling = NULL;
	for (struct pmutap_counter *next; rest; rest = next) {
		next = rest->sibling;
		stand_alone(rest, leader->outside);
		pmutap_group_resume(rest, now);
	}
}

void pmutap_counter_unlink(struct pmutap_counter *counter, u64 now)
{
	struct pmutap_context *ctx = counter->ctx;
	const struct pmutap_config *config = counter->meter.config;

	pmutap_assert_context_owner(ctx);
	pmutap_group_pause(counter->leader, now);
	pmutap_throttle_settle(counter);
	hlist_del(&counter->node);
	unlink_from_group(counter, now);

	if (!--ctx->nr_counters) {
		WRITE_ONCE(ctx->needs, 0);
		ctx->contended = false;
	}
	if (config->user_read)
		update_user_access(ctx, config->source);
	counter->state = PMUTAP_GONE;
}
