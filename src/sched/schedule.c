// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usually all groups fit on the PMU and are simply started.  When they do not, they are
 * multiplexed: pinned groups go first, and the rest take turns, beginning with the one
 * that has waited longest.
 */
#include "compat/hrtimer.h"
#include "compat/irq_work.h"
#include "counter/context.h"
#include "counter/count.h"
#include "counter/counter.h"
#include "counter/period.h"
#include "counter/user_page.h"
#include "cpu/owner.h"
#include "sched/schedule.h"
#include "wait/wait.h"

#define ROTATION_PERIOD	(2 * NSEC_PER_MSEC)

/* Each turn is a search with interrupts off.  No PMU has counters for more groups than this. */
#define MAX_TURNS	32

DEFINE_PER_CPU(struct pmutap_cpu, pmutap_cpu);

static struct pmutap_counter *leader_from(struct pmutap_counter *counter)
{
	while (counter && counter->leader != counter)
		counter = pmutap_next_on(counter, smp_processor_id());
	return counter;
}

/* The groups of a context that may run on this CPU. */
#define for_each_group(group, ctx) \
	for (struct pmutap_counter *group = leader_from(pmutap_first_on(ctx, smp_processor_id())); \
	     group; group = leader_from(pmutap_next_on(group, smp_processor_id())))

static void members_advance_time(struct pmutap_counter *leader, u64 ctx_time)
{
	pmutap_for_each_member(counter, leader)
		pmutap_counter_advance_time(counter, ctx_time);
}

/* For a group whose context is on this CPU. */
static void group_advance_time(struct pmutap_counter *leader, u64 now)
{
	members_advance_time(leader, pmutap_context_time_here(leader->ctx, now));
}

static void counter_stop(struct pmutap_counter *counter, u64 now)
{
	counter->meter.config->source->stop(&counter->meter, now);
	counter->running = false;
	if (counter->event->shares_phase)
		pmutap_period_hand_on(counter);
}

static void group_stop(struct pmutap_cpu *cpu, struct pmutap_counter *leader, u64 now)
{
	pmutap_assert_context_owner(leader->ctx);
	group_advance_time(leader, now);
	if (leader->hardware) {
		cpu->nr_hardware--;
		cpu->exclusive = false;
	}
	pmutap_for_each_member(counter, leader) {
		if (!counter->running)
			continue;
		counter_stop(counter, now);
		if (unlikely(counter->spent)) {
			counter->spent = false;
			pmutap_counter_switch_off(counter);
			pmutap_period_set(counter, counter->meter.period);
		}
		pmutap_user_page_update(counter, now);
	}
}

/* A group runs whole or not at all, so what its first members have just counted is undone. */
static noinline void group_abort(struct pmutap_counter *leader, u64 now)
{
	pmutap_for_each_member(counter, leader) {
		if (!counter->running)
			continue;
		counter_stop(counter, now);
		pmutap_meter_advance(&counter->meter, counter->count_at_start - counter->meter.count);
	}
}

static int group_start(struct pmutap_cpu *cpu, struct pmutap_counter *leader, u64 now)
{
	bool exclusive = leader->event->attr.exclusive;

	pmutap_assert_context_owner(leader->ctx);
	if (leader->hardware && (cpu->exclusive || (exclusive && cpu->nr_hardware)))
		return -EAGAIN;

	group_advance_time(leader, now);
	pmutap_for_each_member(counter, leader) {
		int err;

		if (counter->state != PMUTAP_ON)
			continue;
		counter->budget = this_cpu_ptr(counter->event->session->budgets);
		counter->count_at_start = counter->meter.count;
		if (counter->event->shares_phase)
			pmutap_period_take_over(counter);
		err = counter->meter.config->source->start(&counter->meter, now);
		if (unlikely(err)) {
			group_abort(leader, now);
			return err;
		}
		counter->running = true;
	}
	pmutap_for_each_member(counter, leader)
		pmutap_user_page_update(counter, now);
	if (leader->hardware) {
		cpu->nr_hardware++;
		cpu->exclusive = exclusive;
	}
	return 0;
}

static bool wants_to_run(const struct pmutap_counter *leader)
{
	return leader->state == PMUTAP_ON && !leader->running && !leader->outside;
}

static bool is_flexible(const struct pmutap_counter *leader)
{
	return leader->hardware && !leader->event->attr.pinned;
}

static struct pmutap_counter *longest_waiting(struct pmutap_cpu *cpu)
{
	struct pmutap_counter *best = NULL;

	pmutap_for_each_context(ctx, cpu)
		for_each_group(group, ctx)
			if (wants_to_run(group) && !group->tried && (!best || group->turn < best->turn))
				best = group;
	return best;
}

/* Returns whether any group is left waiting. */
static bool start_flexible(struct pmutap_cpu *cpu, u64 now)
{
	struct pmutap_counter *group;
	bool started = false, waiting = false;

	for (u64 turn = now; (group = longest_waiting(cpu)); turn++) {
		int err;

		if (cpu->exclusive || turn - now == MAX_TURNS)
			return true;
		err = group_start(cpu, group, now);

		/* It keeps its place, or a large group would always lose to small ones. */
		if (err == -EAGAIN && started)
			return true;
		/* One that does not fit even alone must not hold up the others. */
		group->tried = true;
		group->turn = turn;
		started |= !err;
		waiting |= err == -EAGAIN;
	}
	return waiting;
}

static void rotate_later(struct pmutap_cpu *cpu)
{
	if (!hrtimer_is_queued(&cpu->rotation))
		hrtimer_start(&cpu->rotation, ROTATION_PERIOD, HRTIMER_MODE_REL_PINNED_HARD);
}

static noinline void reschedule(struct pmutap_cpu *cpu, u64 now)
{
	bool contended;

	pmutap_assert_owner();
	pmutap_for_each_context(ctx, cpu) {
		for_each_group(group, ctx) {
			group->tried = !is_flexible(group);
			if (group->running && is_flexible(group))
				group_stop(cpu, group, now);
		}
	}
	pmutap_for_each_context(ctx, cpu) {
		for_each_group(group, ctx) {
			if (!wants_to_run(group) || is_flexible(group) ||
			    group_start(cpu, group, now) != -EAGAIN)
				continue;
			group_advance_time(group, now);
			group->state = PMUTAP_ERROR;
		}
	}
	contended = start_flexible(cpu, now);

	pmutap_for_each_context(ctx, cpu)
		ctx->contended = contended;
	if (contended)
		rotate_later(cpu);
}

bool pmutap_counter_evict(struct pmutap_meter *meter)
{
	struct pmutap_counter *leader = container_of(meter, struct pmutap_counter, meter)->leader;
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);

	if (!is_flexible(leader))
		return false;
	group_stop(cpu, leader, local_clock());
	leader->ctx->contended = true;
	rotate_later(cpu);
	return true;
}

static enum hrtimer_restart rotate(struct hrtimer *timer)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);

	pmutap_cpu_own();
	if (cpu->up && (cpu->own->contended || (cpu->task && cpu->task->contended)))
		reschedule(cpu, local_clock());
	pmutap_cpu_disown();
	return HRTIMER_NORESTART;
}

/* Returns false if some group has found no room. */
static bool start_list(struct pmutap_cpu *cpu, struct hlist_head *list, u64 now)
{
	struct pmutap_counter *counter;

	hlist_for_each_entry(counter, list, node)
		if (counter->leader == counter && wants_to_run(counter) &&
		    unlikely(group_start(cpu, counter, now) == -EAGAIN))
			return false;
	return true;
}

static void stop_list(struct pmutap_cpu *cpu, struct hlist_head *list, u64 now)
{
	struct pmutap_counter *counter;

	hlist_for_each_entry(counter, list, node)
		if (counter->leader == counter && counter->running)
			group_stop(cpu, counter, now);
}

static void context_start(struct pmutap_cpu *cpu, struct pmutap_context *ctx, u64 now)
{
	if (unlikely(!cpu->up))
		return;
	if (unlikely(ctx->user_source))
		ctx->user_source->user_access(true);

	if (unlikely(ctx->contended || !start_list(cpu, pmutap_list_on(ctx, -1), now) ||
		     !start_list(cpu, pmutap_list_on(ctx, ctx->cpu), now)))
		reschedule(cpu, now);
}

static void context_stop(struct pmutap_cpu *cpu, struct pmutap_context *ctx, u64 now)
{
	stop_list(cpu, pmutap_list_on(ctx, -1), now);
	stop_list(cpu, pmutap_list_on(ctx, ctx->cpu), now);
}

bool pmutap_context_enter(struct pmutap_cpu *cpu, struct pmutap_context *ctx, u64 now)
{
	int here = smp_processor_id();
	bool dead;

	pmutap_assert_owner();

	/* While it is on no CPU, someone may own it through this lock. */
	raw_spin_lock(&ctx->lock);
	dead = ctx->dead;
	if (likely(!dead))
		WRITE_ONCE(ctx->cpu, here);
	raw_spin_unlock(&ctx->lock);
	if (unlikely(dead))
		return false;

	if (ctx->task)
		cpu->task = ctx;
	else
		cpu->own = ctx;
	ctx->seen = true;
	ctx->stamp = now;
	ctx->migrated = ctx->last_cpu != here;
	WRITE_ONCE(ctx->last_cpu, here);
	context_start(cpu, ctx, now);
	return true;
}

void pmutap_context_leave(struct pmutap_cpu *cpu, struct pmutap_context *ctx, u64 now)
{
	pmutap_assert_context_owner(ctx);

	context_stop(cpu, ctx, now);
	if (unlikely(ctx->user_source))
		ctx->user_source->user_access(false);
	ctx->time = pmutap_context_time_here(ctx, now);
	if (ctx->task)
		cpu->task = NULL;
	else
		cpu->own = NULL;
	/* Gives up the ownership.  Pairs with the acquire of whoever takes its lock next. */
	smp_store_release(&ctx->cpu, -1);
}

/* These are flat, since calls and the registers that they save would be a third of their cost. */
__flatten void pmutap_context_switch(struct pmutap_cpu *cpu, struct pmutap_context *in, u64 now)
{
	if (cpu->task)
		pmutap_context_leave(cpu, cpu->task, now);
	if (in)
		pmutap_context_enter(cpu, in, now);
}

__flatten void pmutap_context_switch_unowned(struct pmutap_cpu *cpu, struct pmutap_context *in)
{
	pmutap_cpu_own();
	pmutap_context_switch(cpu, in, local_clock());
	pmutap_cpu_disown();
}

struct pmutap_context *pmutap_current_context(void)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);
	struct pmutap_context *ctx = cpu->task ? NULL : pmutap_context_find(current);

	pmutap_assert_owner();
	if (ctx)
		pmutap_context_enter(cpu, ctx, local_clock());
	return cpu->task;
}

void pmutap_group_pause(struct pmutap_counter *leader, u64 now)
{
	if (leader->running)
		group_stop(this_cpu_ptr(&pmutap_cpu), leader, now);
	else
		members_advance_time(leader, pmutap_context_time(leader->ctx, now));
}

void pmutap_group_resume(struct pmutap_counter *leader, u64 now)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);
	int here = leader->ctx->cpu, only = leader->event->cpu;

	pmutap_assert_context_owner(leader->ctx);
	if (here < 0 || (only >= 0 && only != here) || !cpu->up || !wants_to_run(leader) ||
	    group_start(cpu, leader, now) != -EAGAIN)
		return;

	/* Only a pinned group may push others aside at once. */
	if (is_flexible(leader)) {
		leader->ctx->contended = true;
		rotate_later(cpu);
	} else {
		reschedule(cpu, now);
	}
}

/* If its task leaves the CPU before this runs, stopping the group does the same. */
static void stop_spent(struct irq_work *work)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);
	u64 now;

	pmutap_cpu_own();
	now = local_clock();
	pmutap_for_each_context(ctx, cpu) {
		pmutap_for_each_on(counter, ctx, smp_processor_id()) {
			if (!counter->spent)
				continue;
			pmutap_group_pause(counter->leader, now);
			pmutap_group_resume(counter->leader, now);
		}
	}
	pmutap_cpu_disown();
}

void pmutap_counter_spend(struct pmutap_counter *counter)
{
	counter->spent = true;
	counter->meter.left = PMUTAP_MAX_PERIOD;
	irq_work_queue(&raw_cpu_ptr(&pmutap_cpu)->spent);
}

void pmutap_schedule_online(void)
{
	pmutap_context_enter(this_cpu_ptr(&pmutap_cpu), this_cpu_read(pmutap_cpu_context),
			     local_clock());
}

void pmutap_schedule_up(void)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);
	u64 now;

	pmutap_source_cpu_up();
	cpu->up = true;
	now = local_clock();
	pmutap_for_each_context(ctx, cpu)
		context_start(cpu, ctx, now);
}

void pmutap_schedule_down(void)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);
	u64 now = local_clock();

	pmutap_for_each_context(ctx, cpu)
		context_stop(cpu, ctx, now);
	cpu->up = false;
	hrtimer_try_to_cancel(&cpu->rotation);
	pmutap_source_cpu_down();
}

/* As in perf, a CPU's events stop for good when it is unplugged, unless they asked not to. */
void pmutap_schedule_offline(bool suspending)
{
	struct pmutap_cpu *cpu = this_cpu_ptr(&pmutap_cpu);
	u64 now = local_clock();

	for_each_group(group, cpu->own) {
		if (suspending || group->state != PMUTAP_ON ||
		    group->event->options.flags & PMUTAP_F_HOTPLUG)
			continue;
		group_advance_time(group, now);
		pmutap_counter_switch_off(group);
	}
	pmutap_context_leave(cpu, cpu->own, now);
}

/* Tracepoints are silent on an offline CPU, so its last task was never seen to leave. */
void pmutap_schedule_dead(unsigned int dead)
{
	struct pmutap_cpu *cpu = per_cpu_ptr(&pmutap_cpu, dead);
	struct pmutap_context *ctx = cpu->task;

	if (!ctx)
		return;
	cpu->task = NULL;
	pmutap_wait_guess(&ctx->wait, ctx->task);
	/* As in pmutap_context_leave(); its counters stopped when the CPU went down. */
	smp_store_release(&ctx->cpu, -1);
}

int pmutap_schedule_init(void)
{
	unsigned int i;

	for_each_possible_cpu(i) {
		struct pmutap_cpu *cpu = per_cpu_ptr(&pmutap_cpu, i);

		hrtimer_setup(&cpu->rotation, rotate, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		cpu->spent = IRQ_WORK_INIT_HARD(stop_spent);
	}
	return 0;
}

void pmutap_schedule_exit(void)
{
	unsigned int i;

	for_each_possible_cpu(i)
		irq_work_sync(&per_cpu(pmutap_cpu, i).spent);
}
