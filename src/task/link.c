// SPDX-License-Identifier: GPL-2.0-only
/* A counter's life: made, linked into a context and a group, unlinked, freed. */
#include <linux/slab.h>

#include "counter/allocator.h"
#include "counter/context.h"
#include "counter/count.h"
#include "counter/period.h"
#include "event/visibility.h"
#include "hook/hook.h"
#include "ring/account.h"
#include "sample/overflow.h"
#include "sched/schedule.h"
#include "task/link.h"

/* Far from the kernel's own ids, since one client may use events of both. */
static atomic64_t last_id = ATOMIC64_INIT(1ULL << 40);
static atomic64_t nr_alive;
static struct pmutap_allocator counter_allocator;

u64 pmutap_new_id(void)
{
	return atomic64_inc_return(&last_id);
}

static void counter_reloaded(struct pmutap_meter *meter)
{
	pmutap_user_page_update(container_of(meter, struct pmutap_counter, meter), local_clock());
}

struct pmutap_counter *pmutap_counter_alloc(struct pmutap_event *event, u64 period, bool enabled,
					    bool atomic)
{
	struct pmutap_counter *counter;

	if (event->account && !pmutap_account_add_counter(event->account))
		return ERR_PTR(-EMFILE);
	counter = pmutap_alloc(&counter_allocator, atomic);
	if (!counter) {
		if (event->account)
			pmutap_account_sub_counter(event->account);
		return ERR_PTR(-ENOMEM);
	}
	atomic64_inc(&nr_alive);

	counter->event = event;
	counter->leader = counter;
	counter->on_exec = event->attr.enable_on_exec;
	counter->tally.stream_id = pmutap_new_id();
	counter->meter.config = &event->config;
	counter->meter.expire = pmutap_overflow;
	counter->meter.skip = pmutap_period_skip;
	counter->meter.halted = pmutap_period_halt;
	counter->meter.evict = pmutap_counter_evict;
	if (event->config.user_read)
		counter->meter.reloaded = counter_reloaded;
	pmutap_period_set(counter, period);
	/* The first counter is exact, but a thread's time is spread over a wall clock for each CPU. */
	if (event->wall ? event->cpu >= 0 : event->origin || !list_empty(&event->counters))
		pmutap_period_stagger(counter);
	pmutap_counter_set_enabled(counter, enabled);
	return counter;
}

void pmutap_counter_free(struct pmutap_counter *counter)
{
	if (counter->event->account)
		pmutap_account_sub_counter(counter->event->account);
	if (counter->ctx)
		pmutap_context_put(counter->ctx);
	pmutap_free(&counter_allocator, counter);
	atomic64_dec(&nr_alive);
}

u64 pmutap_counters_alive(void)
{
	return atomic64_read(&nr_alive);
}

void pmutap_counter_set_enabled(struct pmutap_counter *counter, bool enabled)
{
	if (!enabled)
		pmutap_throttle_settle(counter);
	else if (counter->event->wall)
		counter->enabled_since = ktime_get_mono_fast_ns();
	counter->state = enabled ? PMUTAP_ON : PMUTAP_OFF;
}

static struct hlist_head *list_for(struct pmutap_context *ctx, const struct pmutap_event *event)
{
	return &ctx->lists[1 + event->cpu];
}

struct pmutap_counter *pmutap_counter_find(struct pmutap_context *ctx,
					   const struct pmutap_event *event)
{
	struct pmutap_counter *counter;

	hlist_for_each_entry(counter, list_for(ctx, event), node)
		if (counter->event == event)
			break;
	return counter;
}

static bool is_plain_shared(const struct pmutap_event *event)
{
	return event->restricted && event->config.shared;
}

int pmutap_counter_admit(struct pmutap_context *ctx, const struct pmutap_event *event)
{
	unsigned int length = 0, walls = 0, shared = 0;
	struct pmutap_counter *counter;

	if (ctx->dead)
		return -ESRCH;
	hlist_for_each_entry(counter, list_for(ctx, event), node) {
		if (counter->event == event)
			return -EEXIST;
		length++;
		walls += counter->event->wall;
		shared += is_plain_shared(counter->event);
	}
	if (is_plain_shared(event) && shared == PMUTAP_MAX_SHARED_PER_LIST)
		return -ENOSPC;
	if (event->wall && walls == PMUTAP_MAX_WALL_PER_LIST)
		return -ENOSPC;
	return length < PMUTAP_MAX_PER_LIST ? 0 : -ENOSPC;
}

static void note_needs(struct pmutap_context *ctx, const struct pmutap_event *event)
{
	unsigned int needs = ctx->needs;

	if (event->attr.context_switch)
		needs |= PMUTAP_NEED_SWITCH_RECORDS;
	if (event->config.hooks & BIT(PMUTAP_HOOK_SWITCH))
		needs |= PMUTAP_NEED_SOFT;
	if (event->cgroup)
		needs |= PMUTAP_NEED_CGROUP;
	if (event->wall)
		needs |= PMUTAP_NEED_WAITS;
	WRITE_ONCE(ctx->needs, needs);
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

	refcount_inc(&ctx->refs);
	counter->ctx = ctx;
	counter->meter.task = ctx->task;
	counter->stamp = pmutap_context_time(ctx, now);
	note_needs(ctx, event);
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

	hlist_add_tail_rcu(&counter->node, list_for(ctx, event));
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

void pmutap_counters_init(void)
{
	pmutap_allocator_init(&counter_allocator, sizeof(struct pmutap_counter));
}

void pmutap_counters_exit(void)
{
	pmutap_allocator_exit(&counter_allocator);
}
