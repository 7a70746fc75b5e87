// SPDX-License-Identifier: GPL-2.0-only
/*
 * wait/wait.h says how waits earn samples.  Because they do so by the period, the
 * samples add up to the thread's time, and their number follows the sampling rate and
 * not the rate of context switches.
 *
 * The samples that a wait has earned are written when its thread next runs, as far as
 * the session's budget allows.  For a thread that stays off the CPU, each event's own
 * scans (scan.c) write them sooner.
 */
#include <linux/math64.h>

#include "compat/irq_work.h"
#include "counter/context.h"
#include "counter/context_call.h"
#include "counter/counter.h"
#include "counter/period.h"
#include "cpu/owner.h"
#include "encode/sample.h"
#include "event/budget.h"
#include "event/event.h"
#include "event/visibility.h"
#include "sched/schedule.h"
#include "wait/wait.h"
#include "wall/off_cpu.h"
#include "wall/wall_event.h"

#define MAX_WAIT_COST	NSEC_PER_MSEC

unsigned int pmutap_off_cpu_users __read_mostly;

/* A wait that has just ended, until its thread is current and can be sampled. */
struct ended_wait {
	struct pmutap_context *ctx;	/* like the rest, for the CPU's owner only */
	struct pmutap_wait wait;
	u64 end;
	u64 walk_cost;
	struct pmutap_wait_stacks stacks;
	u64 frames[PMUTAP_WAIT_KERNEL_FRAMES];
	struct irq_work work;
};

static struct ended_wait __percpu *ended_waits;

/* The time in @state, up to @end, that has earned @counter a sample; in whole periods. */
static u64 earned(struct pmutap_counter *counter, struct pmutap_wait *wait,
		  enum pmutap_thread_state state, u64 end)
{
	bool blocked = state == PMUTAP_THREAD_BLOCKED;
	u64 woken = pmutap_wait_woken(wait, end);
	u64 began = blocked ? wait->since : woken;
	u64 before = blocked ? wait->blocked : wait->runnable;
	u64 scanned = pmutap_wait_scanned_until(wait, &counter->waits);
	u64 from = max3(began, counter->waits.enabled_since, scanned);
	u64 to = blocked ? woken : end;
	u64 period = counter->meter.period;

	if (from >= to)
		return 0;
	return ((before + to - began) / period - (before + from - began) / period) * period;
}

/*
 * A session's first wall clock in this list is the twin of its first in every other CPU's,
 * and so on.  A list has no more wall clocks than it has slots.
 */
void pmutap_off_cpu_link(struct pmutap_counter *counter)
{
	const struct pmutap_event *event = counter->event;
	unsigned int first = counter->ctx->task ? PMUTAP_MAX_WALL_PER_LIST : 0;
	unsigned long slots = BIT(first) - 1, ranks = slots;
	struct pmutap_counter *other;

	if (!event->wall || event->cpu < 0)
		return;
	hlist_for_each_entry(other, pmutap_list_for(counter->ctx, event), node) {
		if (!other->waits.scan_slot)
			continue;
		slots |= BIT(other->waits.scan_slot - 1);
		if (other->event->session == event->session)
			ranks |= BIT(other->waits.clock % PMUTAP_WAIT_SLOTS);
	}
	counter->waits.scan_slot = ffz(slots) + 1;
	counter->waits.clock = event->session->id * PMUTAP_WAIT_SLOTS + ffz(ranks);
}

static enum pmutap_outcome write_wait(struct pmutap_counter *counter, struct pmutap_context *ctx,
				      const struct pmutap_wait_stacks *stacks,
				      enum pmutap_thread_state state, u64 weight)
{
	struct pmutap_event *event = counter->event;
	struct pmutap_sample_extra extra = {
		.task		= ctx->task,
		.cpu		= ctx->last_cpu,
		.weight		= state,
		.kernel		= stacks->kernel,
		.nr_kernel	= stacks->nr_kernel,
		.snapshot	= stacks->user,
	};
	struct pt_regs kernel_regs = {}, *regs = &kernel_regs;

	pmutap_assert_ring_writer(event);
	if (!pmutap_may_see(event, ctx->task))
		return PMUTAP_FILTERED_TASK;

	pmutap_arch_kernel_regs(regs, stacks->nr_kernel ? stacks->kernel[0] : 0);
	if (event->attr.exclude_kernel) {
		regs = stacks->user ? &stacks->user->regs :
		       ctx->task == current ? pmutap_user_regs(current) : NULL;
		if (!regs || !user_mode(regs))
			return PMUTAP_FILTERED_MODE;
	}
	return pmutap_sample_write(&event->encoder, &counter->tally, regs, weight, &extra);
}

static const enum pmutap_thread_state wait_states[] = {
	PMUTAP_THREAD_BLOCKED, PMUTAP_THREAD_RUNNABLE
};

/* With no @stacks, the samples are skipped for the budget.  Returns how many were written. */
static unsigned int settle(struct pmutap_counter *counter, struct pmutap_context *ctx,
			   struct pmutap_wait *wait, u64 end,
			   const struct pmutap_wait_stacks *stacks)
{
	bool brief = end - wait->since < counter->event->options.min_wait;
	unsigned int written = 0;

	pmutap_assert_context_owner(ctx);
	pmutap_assert_context_owner(counter->ctx);
	for (unsigned int i = 0; i < ARRAY_SIZE(wait_states); i++) {
		u64 weight = earned(counter, wait, wait_states[i], end);
		enum pmutap_outcome outcome = brief ? PMUTAP_FILTERED_SHORT : PMUTAP_SKIPPED_THROTTLED;

		if (!weight)
			continue;
		if (stacks && !brief) {
			outcome = write_wait(counter, ctx, stacks, wait_states[i], weight);
			written++;
		}
		WRITE_ONCE(counter->meter.count, counter->meter.count + weight);
		counter->tally.hits_kernel++;
		pmutap_tally_count(&counter->tally, outcome, 1);
	}
	return written;
}

static bool has_earned(struct pmutap_counter *counter, struct pmutap_wait *wait, u64 end)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(wait_states); i++)
		if (earned(counter, wait, wait_states[i], end))
			return true;
	return false;
}

static bool observes(const struct pmutap_counter *counter, const struct pmutap_context *ctx)
{
	return counter->event->wall && counter->state == PMUTAP_ON &&
	       pmutap_in_cgroup(counter->event, ctx->task);
}

/* The wall clock after @counter, or the first, that sees @ctx: its CPU's, then its own. */
static struct pmutap_counter *next_observer(struct pmutap_counter *counter,
					    struct pmutap_context *ctx)
{
	unsigned int cpu = ctx->last_cpu;
	struct pmutap_context *from = counter ? counter->ctx : per_cpu(pmutap_cpu_context, cpu);

	for (;;) {
		if (from->needs & PMUTAP_NEED_WAITS)
			counter = counter ? pmutap_next_on(counter, cpu) : pmutap_first_on(from, cpu);
		if (counter ? observes(counter, ctx) : from == ctx)
			return counter;
		if (!counter)
			from = ctx;
	}
}

#define for_each_observer(counter, ctx) \
	for (struct pmutap_counter *counter = next_observer(NULL, ctx); counter; \
	     counter = next_observer(counter, ctx))

void pmutap_off_cpu_sample(const struct pmutap_event *event, struct pmutap_context *ctx,
			   const struct pmutap_wait_stacks *stacks, u64 now)
{
	struct pmutap_wait wait = ctx->wait;

	/* The clocks of two CPUs may differ by a little, and no time may be reported twice. */
	now = max(now, wait.reported);
	for_each_observer(counter, ctx) {
		if (counter->event != event)
			continue;
		/* From a copy, since a waker may change the wait meanwhile. */
		settle(counter, ctx, &wait, now, stacks);
		pmutap_wait_mark(&ctx->wait, &counter->waits, now);
	}
}

static struct pmutap_budget *budget_here(const struct pmutap_counter *counter)
{
	return this_cpu_ptr(counter->event->session->budgets);
}

/* Until when the budget stops its samples of waits, or zero if it does not. */
static u64 paused_until(const struct pmutap_counter *counter, u64 now)
{
	struct pmutap_budget *budget = budget_here(counter);
	u64 pause = 0;

	if (now < counter->waits.throttled_until)
		return counter->waits.throttled_until;
	if (budget->balance < 0)
		pause = pmutap_budget_debt(budget, counter->event->options.budget, now);
	return pause ? now + pause : 0;
}

/* As in sample/overflow.c, one sample pays for a batch, at the lesser of the last two costs. */
static void pay(struct pmutap_counter *counter, u64 spent)
{
	struct pmutap_event *event = counter->event;
	u32 cost = min_t(u64, spent, MAX_WAIT_COST);

	pmutap_budget_pay(budget_here(counter), event->options.budget,
			  min_t(u32, cost, READ_ONCE(event->wall->wait_cost) ?: cost),
			  local_clock());
	WRITE_ONCE(event->wall->wait_cost, cost);
}

static void report_to(struct pmutap_counter *counter, struct pmutap_context *ctx,
		      struct ended_wait *ended)
{
	u64 began = local_clock(), resume = paused_until(counter, began);

	if (!resume != !counter->waits.throttled_until)
		pmutap_period_halt(&counter->meter, resume);
	counter->waits.throttled_until = resume;

	if (settle(counter, ctx, &ended->wait, ended->end, resume ? NULL : &ended->stacks) &&
	    --budget_here(counter)->unpaid < 0)
		pay(counter, local_clock() - began + ended->walk_cost);
}

/* A CPU that is going offline has left its context, so it may no longer write to its rings. */
static bool cpu_may_write(void)
{
	return READ_ONCE(this_cpu_read(pmutap_cpu_context)->cpu) >= 0;
}

/* The context is compared before it is used: it may have been dropped since. */
static void report_ended(struct ended_wait *ended)
{
	struct pmutap_context *ctx = ended->ctx;

	ended->ctx = NULL;
	if (!ctx || ctx != pmutap_context_find(current) || ctx->cpu != smp_processor_id() ||
	    !cpu_may_write())
		return;
	for_each_observer(counter, ctx)
		if (has_earned(counter, &ended->wait, ended->end))
			report_to(counter, ctx, ended);
}

static void report_ended_irq(struct irq_work *work)
{
	pmutap_cpu_own();
	report_ended(this_cpu_ptr(ended_waits));
	pmutap_cpu_disown();
}

void pmutap_off_cpu_switch_out(struct pmutap_context *ctx, bool runnable)
{
	u64 now = ktime_get_mono_fast_ns();

	pmutap_assert_context_owner(ctx);
	report_ended(this_cpu_ptr(ended_waits));
	pmutap_wait_begin(&ctx->wait, now, runnable);
}

/* Its kernel stack is still as it left it; its user memory is not mapped yet. */
static void report_later(struct pmutap_context *ctx, u64 end)
{
	struct ended_wait *ended = this_cpu_ptr(ended_waits);
	struct pmutap_walk walk = {
		.next	= ended->frames,
		.end	= ended->frames + ARRAY_SIZE(ended->frames),
	};
	u64 began = local_clock();

	pmutap_arch_walk_off_cpu(&walk, ctx->task);
	ended->stacks.nr_kernel = walk.next - ended->frames;
	ended->ctx = ctx;
	ended->wait = ctx->wait;
	ended->end = end;
	irq_work_queue(&ended->work);
	ended->walk_cost = local_clock() - began;
}

/* Counters that stay throttled have nothing to write, so for them no stack is walked. */
static void end_wait(struct pmutap_context *ctx, u64 end)
{
	bool skipping = false;

	for_each_observer(counter, ctx) {
		if (!has_earned(counter, &ctx->wait, end))
			continue;
		if (!counter->waits.throttled_until || !paused_until(counter, local_clock())) {
			report_later(ctx, end);
			return;
		}
		skipping = true;
	}
	if (skipping)
		for_each_observer(counter, ctx)
			settle(counter, ctx, &ctx->wait, end, NULL);
}

void pmutap_off_cpu_switch_in(struct pmutap_context *ctx, u64 end)
{
	u64 now = max(end, ctx->wait.since);

	pmutap_assert_context_owner(ctx);
	if (cpu_may_write())
		end_wait(ctx, now);
	pmutap_wait_end(&ctx->wait, now);
}

/* The run queue's lock orders this with both switches. */
void pmutap_off_cpu_wakeup(struct task_struct *task)
{
	struct pmutap_context *ctx = pmutap_context_find(task);

	if (ctx)
		pmutap_wait_wake(&ctx->wait);
}

void pmutap_off_cpu_missed_task(void)
{
	struct pmutap_context *own = this_cpu_ptr(&pmutap_cpu)->own;

	if (!own)
		return;
	pmutap_for_each_on(counter, own, smp_processor_id())
		if (counter->event->wall)
			atomic64_inc(&counter->event->inherit_failures);
}

static void guess_wait(void *arg)
{
	struct pmutap_context *ctx = arg;

	pmutap_wait_guess(&ctx->wait, ctx->task);
}

static void restart_wait(struct pmutap_context *ctx)
{
	pmutap_context_call(ctx, guess_wait, ctx);
}

int pmutap_off_cpu_get(void)
{
	int err;

	WRITE_ONCE(pmutap_off_cpu_users, pmutap_off_cpu_users + 1);
	if (pmutap_off_cpu_users > 1)
		return 0;

	/* Nobody has kept track of the contexts that other events made. */
	err = pmutap_contexts_visit(restart_wait);
	if (err)
		pmutap_off_cpu_put();
	return err;
}

void pmutap_off_cpu_put(void)
{
	WRITE_ONCE(pmutap_off_cpu_users, pmutap_off_cpu_users - 1);
}

int pmutap_off_cpu_init(void)
{
	unsigned int cpu;

	ended_waits = alloc_percpu(struct ended_wait);
	if (!ended_waits)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct ended_wait *ended = per_cpu_ptr(ended_waits, cpu);

		ended->stacks.kernel = ended->frames;
		ended->work = IRQ_WORK_INIT_HARD(report_ended_irq);
	}
	return 0;
}

void pmutap_off_cpu_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(ended_waits, cpu)->work);
	free_percpu(ended_waits);
}
