// SPDX-License-Identifier: GPL-2.0-only
/*
 * The wall clock's samples of threads that are off the CPU; the timer takes
 * those of threads that are on one.
 *
 * Each thread keeps totals of the time that it has been blocked and runnable.  It
 * is owed a sample whenever one of them passes a multiple of the period, so the
 * samples add up to the time, and their number follows the rate and not the
 * switches.  A thread pays what it owes when it next runs; sweep.c collects
 * from those that stay away.
 */
#include <linux/math64.h>

#include "core/context.h"
#include "core/observe.h"
#include "core/wall.h"
#include "cpu/owner.h"
#include "record/sample.h"

unsigned int pmutap_nr_wall_events __read_mostly;

/* A wait that has just ended, until its thread is current and can be sampled. */
struct ended_wait {
	struct pmutap_context *ctx;	/* the CPU's owner's, like the rest */
	struct pmutap_wait wait;
	u64 end;
	struct pmutap_wait_stacks stacks;
	u64 frames[PMUTAP_WALL_KERNEL_FRAMES];
	struct irq_work work;
};

static struct ended_wait __percpu *ended_waits;

/* When a wait that has lasted until @end stopped being blocked. */
static u64 woken_by(const struct pmutap_wait *wait, u64 end)
{
	return wait->woken ? clamp(wait->woken, wait->since, end) : end;
}

/* The time in @state up to @end that @counter is owed, in whole periods. */
static u64 owed(const struct pmutap_counter *counter, const struct pmutap_wait *wait,
		enum pmutap_thread_state state, u64 end)
{
	bool blocked = state == PMUTAP_THREAD_BLOCKED;
	bool light = counter->event->options.flags & PMUTAP_F_WALL_LIGHT;
	u64 woken = woken_by(wait, end);
	u64 began = blocked ? wait->since : woken;
	u64 before = blocked ? wait->blocked : wait->runnable;
	u64 from = max3(began, counter->enabled_since, light ? 0 : wait->reported);
	u64 to = blocked ? woken : end;
	u64 period = counter->meter.period;

	if (from >= to)
		return 0;
	return ((before + to - began) / period - (before + from - began) / period) * period;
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

	if (!pmutap_may_see(event, ctx->task))
		return PMUTAP_FILTERED_TASK;

	pmutap_arch_kernel_regs(regs, stacks->nr_kernel ? stacks->kernel[0] : 0);
	if (event->attr.exclude_kernel) {
		regs = stacks->user ? &stacks->user->regs :
		       ctx->task == current ? pmutap_user_regs(current) : NULL;
		if (!regs || !user_mode(regs))
			return PMUTAP_FILTERED_MODE;
	}
	return pmutap_sample_write(&event->stream, &counter->author, regs, weight, &extra);
}

/* With no @stacks, only says whether anything is owed. */
static bool settle_counter(struct pmutap_counter *counter, struct pmutap_context *ctx,
			   const struct pmutap_wait *wait, u64 end,
			   const struct pmutap_wait_stacks *stacks)
{
	static const enum pmutap_thread_state states[] = {
		PMUTAP_THREAD_BLOCKED, PMUTAP_THREAD_RUNNABLE
	};
	bool brief = end - wait->since < counter->event->options.min_wait, any = false;

	for (unsigned int i = 0; i < ARRAY_SIZE(states); i++) {
		u64 weight = owed(counter, wait, states[i], end);

		any |= weight;
		if (!weight || !stacks)
			continue;
		WRITE_ONCE(counter->meter.count, counter->meter.count + weight);
		counter->author.hits_kernel++;
		pmutap_author_count(&counter->author, brief ? PMUTAP_FILTERED_SHORT :
				    write_wait(counter, ctx, stacks, states[i], weight), 1);
	}
	return any;
}

static bool settle(struct pmutap_context *ctx, const struct pmutap_wait *wait, u64 end,
		   const struct pmutap_wait_stacks *stacks, bool sweeping)
{
	struct pmutap_context *observers[] = { per_cpu(pmutap_cpu_context, ctx->last_cpu), ctx };
	bool any = false;

	for (unsigned int i = 0; i < ARRAY_SIZE(observers); i++) {
		if (!(observers[i]->needs & PMUTAP_NEED_WALL))
			continue;
		pmutap_for_each_on(counter, observers[i], ctx->last_cpu) {
			const struct pmutap_event *event = counter->event;

			if (event->wall && counter->state == PMUTAP_ON &&
			    !(sweeping && event->options.flags & PMUTAP_F_WALL_LIGHT) &&
			    pmutap_in_cgroup(event, ctx->task))
				any |= settle_counter(counter, ctx, wait, end, stacks);
		}
	}
	return any;
}

void pmutap_wall_sweep_one(struct pmutap_context *ctx, const struct pmutap_wait_stacks *stacks,
			   u64 now)
{
	struct pmutap_wait wait = ctx->wait;

	if (now <= wait.reported)
		return;
	settle(ctx, &wait, now, stacks, true);
	ctx->wait.reported = now;
}

/* A CPU that is going offline no longer holds its context, nor its rings. */
static bool cpu_may_write(void)
{
	return READ_ONCE(this_cpu_read(pmutap_cpu_context)->cpu) >= 0;
}

/* The context is compared before it is used: it may have been dropped since. */
static void report_ended(struct ended_wait *ended)
{
	struct pmutap_context *ctx = ended->ctx;

	ended->ctx = NULL;
	if (ctx && ctx == pmutap_context_find(current) && ctx->cpu == smp_processor_id() &&
	    cpu_may_write())
		settle(ctx, &ended->wait, ended->end, &ended->stacks, false);
}

static void report_ended_irq(struct irq_work *work)
{
	pmutap_cpu_own();
	report_ended(this_cpu_ptr(ended_waits));
	pmutap_cpu_disown();
}

void pmutap_wall_switch_out(struct pmutap_context *ctx, bool runnable)
{
	u64 now = ktime_get_mono_fast_ns();

	report_ended(this_cpu_ptr(ended_waits));
	ctx->wait.since = now;
	ctx->wait.reported = now;
	WRITE_ONCE(ctx->wait.woken, runnable ? now : 0);
}

void pmutap_wall_switch_in(struct pmutap_context *ctx, u64 end)
{
	struct ended_wait *ended = this_cpu_ptr(ended_waits);
	struct pmutap_wait *wait = &ctx->wait;
	u64 now = max(end, wait->since);
	u64 woken = woken_by(wait, now);

	/* Its kernel stack is still as it left it; its user memory is not mapped yet. */
	if (cpu_may_write() && settle(ctx, wait, now, NULL, false)) {
		struct pmutap_walk walk = {
			.next	= ended->frames,
			.end	= ended->frames + ARRAY_SIZE(ended->frames),
		};

		pmutap_arch_walk_parked(&walk, ctx->task);
		ended->stacks.nr_kernel = walk.next - ended->frames;
		ended->ctx = ctx;
		ended->wait = *wait;
		ended->end = now;
		irq_work_queue(&ended->work);
	}
	wait->blocked += woken - wait->since;
	wait->runnable += now - woken;
}

/* The run queue's lock orders this with both switches. */
void pmutap_wall_wakeup(struct task_struct *task)
{
	struct pmutap_context *ctx = pmutap_context_find(task);

	if (ctx && !READ_ONCE(ctx->wait.woken))
		WRITE_ONCE(ctx->wait.woken, ktime_get_mono_fast_ns());
}

static void guess_wait(void *ctx)
{
	pmutap_context_guess_wait(ctx);
}

static void restart_wait(struct pmutap_context *ctx)
{
	pmutap_context_call(ctx, guess_wait, ctx);
}

int pmutap_wall_get(void)
{
	int err;

	WRITE_ONCE(pmutap_nr_wall_events, pmutap_nr_wall_events + 1);
	if (pmutap_nr_wall_events > 1)
		return 0;

	/* Nobody has kept track of the contexts that other events made. */
	err = pmutap_contexts_visit(restart_wait);
	if (err)
		pmutap_wall_put();
	return err;
}

void pmutap_wall_put(void)
{
	WRITE_ONCE(pmutap_nr_wall_events, pmutap_nr_wall_events - 1);
}

int pmutap_wall_init(void)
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

void pmutap_wall_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(ended_waits, cpu)->work);
	free_percpu(ended_waits);
}
