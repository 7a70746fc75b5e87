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
#include "cpu/monotonic.h"
#include "cpu/owner.h"
#include "encode/sample.h"
#include "event/event.h"
#include "sched/schedule.h"
#include "wait/object.h"
#include "wait/saved_stacks.h"
#include "wall/observer.h"
#include "wall/off_cpu.h"
#include "wall/waker.h"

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

/* Those of a thread that is off the CPU, all zero but its mode and address.  For the CPU's owner. */
static DEFINE_PER_CPU(struct pt_regs, waiting_regs);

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

/**
 * struct sampled_wait - a wait that samples are being written of
 * @ctx: its thread's
 * @wait: a copy, or one that no waker can change any more
 * @until: the end of the time to sample
 * @ended: the thread ran again then
 * @stacks: NULL if the samples are skipped for the budget
 * @now: the samples' own time, by local_clock()
 * @echo: where to keep a sample, or NULL
 */
struct sampled_wait {
	struct pmutap_context *ctx;
	struct pmutap_wait *wait;
	u64 until;
	bool ended;
	const struct pmutap_wait_stacks *stacks;
	u64 now;
	struct pmutap_echo *echo;
};

static void fill_info(struct pmutap_wait_info *info, const struct sampled_wait *sampled)
{
	const struct pmutap_wait *wait = sampled->wait;

	*info = sampled->stacks->object;
	info->flags = wait->guessed ? PMUTAP_WAIT_BEGAN_EARLIER : 0;
	info->start = wait->since;
	info->woken = wait->woken || sampled->ended ? pmutap_wait_woken(wait, sampled->until) : 0;
	info->end = sampled->ended ? sampled->until : 0;
}

/* With no @weight this is no trigger, and the result means nothing. */
static enum pmutap_outcome write_wait(struct pmutap_counter *counter,
				      const struct sampled_wait *sampled,
				      enum pmutap_thread_state state, u64 weight)
{
	const struct pmutap_wait_stacks *stacks = sampled->stacks;
	struct pmutap_event *event = counter->event;
	struct pmutap_context *ctx = sampled->ctx;
	struct pmutap_sample_extra extra = {
		.task		= ctx->task,
		.cpu		= ctx->last_cpu,
		.weight		= state,
		.kernel		= stacks->kernel,
		.nr_kernel	= stacks->nr_kernel,
		.snapshot	= stacks->user,
		.echo		= sampled->echo,
	};
	struct pt_regs *regs = this_cpu_ptr(&waiting_regs);
	struct pmutap_wait_info info;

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
	if (pmutap_wants_causes(counter)) {
		fill_info(&info, sampled);
		extra.raw = &info;
		extra.raw_size = info.size;
	}
	if (weight)
		return pmutap_sample_write(&event->encoder, &counter->tally, regs, weight,
					   sampled->now, &extra);
	pmutap_observer_note(counter, regs, &extra);
	return PMUTAP_DELIVERED;
}

static const enum pmutap_thread_state wait_states[] = {
	PMUTAP_THREAD_BLOCKED, PMUTAP_THREAD_RUNNABLE
};

static void count_sample(struct pmutap_counter *counter, u64 weight, enum pmutap_outcome outcome)
{
	WRITE_ONCE(counter->meter.count, counter->meter.count + weight);
	counter->tally.hits_kernel++;
	pmutap_tally_count(&counter->tally, outcome, 1);
}

/* Returns how many samples were written. */
static unsigned int settle(struct pmutap_counter *counter, const struct sampled_wait *sampled)
{
	bool brief = sampled->until - sampled->wait->since < counter->event->options.min_wait;
	u64 from = pmutap_wait_scanned_until(sampled->wait, &counter->waits);
	unsigned int written = 0;

	pmutap_assert_context_owner(sampled->ctx);
	pmutap_assert_context_owner(counter->ctx);
	for (unsigned int i = 0; i < ARRAY_SIZE(wait_states); i++) {
		u64 weight = pmutap_earned(counter, sampled->wait, wait_states[i], from, sampled->until);
		enum pmutap_outcome outcome = brief ? PMUTAP_FILTERED_SHORT : PMUTAP_SKIPPED_THROTTLED;

		if (!weight)
			continue;
		if (sampled->stacks && !brief) {
			outcome = write_wait(counter, sampled, wait_states[i], weight);
			written++;
		}
		count_sample(counter, weight, outcome);
	}
	return written;
}

/* Whether the wait has earned @counter a sample which no scan has taken. */
static bool has_earned(struct pmutap_counter *counter, struct pmutap_wait *wait, u64 end)
{
	u64 from = pmutap_wait_scanned_until(wait, &counter->waits);

	for (unsigned int i = 0; i < ARRAY_SIZE(wait_states); i++)
		if (pmutap_earned(counter, wait, wait_states[i], from, end))
			return true;
	return false;
}

/* A thread that has stayed blocked gives the same sample again, but for its time and weight. */
static void sample_again(struct pmutap_counter *counter, const struct pmutap_wait *wait,
			 const struct pmutap_echo *echo, u64 until, u64 now)
{
	u64 weight = pmutap_earned_between(counter, wait->blocked, wait->since,
					   pmutap_wait_scanned_until(wait, &counter->waits), until);

	pmutap_assert_ring_writer(counter->event);
	if (weight)
		count_sample(counter, weight,
			     pmutap_echo_write(echo, &counter->event->encoder, &counter->tally, weight, now));
}

static noinline void sample_afresh(struct pmutap_counter *counter, struct pmutap_context *ctx,
				   struct pmutap_saved_stacks *saved, u64 until, u64 now)
{
	/* A copy, since a waker may change the wait meanwhile. */
	struct pmutap_wait wait = ctx->wait;

	settle(counter, &(struct sampled_wait){
		ctx, &wait, until, false, &saved->stacks, now,
		saved->echo.room && !wait.woken ? &saved->echo : NULL,
	});
}

bool pmutap_off_cpu_sample(struct pmutap_counter *counter, struct pmutap_context *ctx,
			   struct pmutap_saved_stacks *saved, u64 now)
{
	/* The clocks of two CPUs may differ by a little, and no time may be reported twice. */
	u64 until = max(pmutap_monotonic_at(now), ctx->wait.reported);
	bool same = saved->echo.id == counter->event->encoder.id && !READ_ONCE(ctx->wait.woken) &&
		    pmutap_may_see(counter->event, ctx->task);

	if (same)
		sample_again(counter, &ctx->wait, &saved->echo, until, now);
	else
		sample_afresh(counter, ctx, saved, until, now);
	pmutap_wait_mark(&ctx->wait, &counter->waits, until);
	return same;
}

/* Scans have taken every sample that the wait earned, so none of them says when it ended. */
static bool lacks_end(struct pmutap_counter *counter, struct pmutap_wait *wait, u64 end)
{
	if (likely(wait->reported == wait->since) || !pmutap_wants_causes(counter))
		return false;
	return pmutap_earned(counter, wait, PMUTAP_THREAD_BLOCKED, 0, end) ||
	       pmutap_earned(counter, wait, PMUTAP_THREAD_RUNNABLE, 0, end);
}

static bool needs_record(struct pmutap_counter *counter, struct pmutap_wait *wait, u64 end)
{
	return has_earned(counter, wait, end) || lacks_end(counter, wait, end);
}

static void report_to(struct pmutap_counter *counter, struct pmutap_context *ctx,
		      struct ended_wait *ended)
{
	struct sampled_wait sampled = { ctx, &ended->wait, ended->end, true };
	u64 began = local_clock(), resume = pmutap_observer_paused_until(counter, began);

	if (!resume != !counter->waits.throttled_until)
		pmutap_period_halt(&counter->meter, resume, 0);
	counter->waits.throttled_until = resume;
	if (resume) {
		settle(counter, &sampled);
		return;
	}

	sampled.stacks = &ended->stacks;
	sampled.now = local_clock();
	if (pmutap_wants_causes(counter))
		pmutap_wait_describe_own(&ended->stacks.object);
	if (!has_earned(counter, &ended->wait, ended->end))
		write_wait(counter, &sampled, ended->wait.woken == ended->wait.since ?
			   PMUTAP_THREAD_RUNNABLE : PMUTAP_THREAD_BLOCKED, 0);
	else if (!settle(counter, &sampled))
		return;
	pmutap_observer_pay(counter, PMUTAP_COST_WAIT, began - ended->walk_cost);
}

/* The context is compared before it is used: it may have been dropped since. */
static void report_ended(struct ended_wait *ended)
{
	struct pmutap_context *ctx = ended->ctx;

	ended->ctx = NULL;
	if (!ctx || ctx != pmutap_context_find(current) || ctx->cpu != smp_processor_id() ||
	    !pmutap_cpu_may_write())
		return;
	pmutap_for_each_observer(counter, ctx, ctx->last_cpu)
		if (needs_record(counter, &ended->wait, ended->end))
			report_to(counter, ctx, ended);
}

static void report_ended_irq(struct irq_work *work)
{
	pmutap_cpu_own();
	report_ended(this_cpu_ptr(ended_waits));
	pmutap_cpu_disown();
}

u64 pmutap_off_cpu_switch_out(struct pmutap_context *ctx, bool runnable)
{
	struct ended_wait *ended = this_cpu_ptr(ended_waits);
	u64 now;

	pmutap_assert_context_owner(ctx);
	if (unlikely(ended->ctx))
		report_ended(ended);
	now = local_clock();
	pmutap_wait_begin(&ctx->wait, pmutap_monotonic_at(now), runnable);
	if (!runnable && READ_ONCE(pmutap_waker_users))
		pmutap_waker_expect(ctx);
	return now;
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
static noinline void end_wait(struct pmutap_context *ctx, u64 end)
{
	bool skipping = false;

	pmutap_for_each_observer(counter, ctx, ctx->last_cpu) {
		if (!needs_record(counter, &ctx->wait, end))
			continue;
		if (!counter->waits.throttled_until ||
		    !pmutap_observer_paused_until(counter, local_clock())) {
			report_later(ctx, end);
			return;
		}
		skipping = true;
	}
	if (skipping)
		pmutap_for_each_observer(counter, ctx, ctx->last_cpu)
			settle(counter, &(struct sampled_wait){ ctx, &ctx->wait, end, true });
}

/* Most waits are too short to have taken either of the thread's totals past a period. */
static __always_inline bool may_have_earned(struct pmutap_context *ctx, u64 end)
{
	const struct pmutap_wait *wait = &ctx->wait;
	u64 woken = pmutap_wait_woken(wait, end);

	pmutap_for_each_observer(counter, ctx, ctx->last_cpu) {
		u64 period = counter->meter.period;

		if (wait->blocked % period + (woken - wait->since) >= period ||
		    wait->runnable % period + (end - woken) >= period)
			return true;
	}
	return false;
}

void pmutap_off_cpu_switch_in(struct pmutap_context *ctx, u64 now)
{
	u64 end = max(pmutap_monotonic_at(now), ctx->wait.since);

	pmutap_assert_context_owner(ctx);
	if (pmutap_cpu_may_write() && unlikely(may_have_earned(ctx, end)))
		end_wait(ctx, end);
	pmutap_wait_end(&ctx->wait, end);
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
