// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a thread blocks, it is known how long it will take to earn a sample.  So most wake-ups
 * only compare the time with that.  The others write the waker's stack at once, to the ring that
 * the sleeper's wall clock has on the waker's CPU; nothing is kept for later.
 */
#include <linux/perf_event.h>
#include <linux/sched/task.h>
#include <asm/syscall.h>

#include "ring/account.h"
#include "sched/schedule.h"
#include "wall/observer.h"
#include "wall/waker.h"

/*
 * One call can wake thousands of threads, all with interrupts off.  So a CPU spends only this
 * long on wakers' stacks in each window, and then writes their samples without.
 */
#define BURST_TIME	(200 * NSEC_PER_USEC)
#define BURST_WINDOW	NSEC_PER_MSEC

/* By local_clock(); for the CPU's owner. */
struct burst {
	u64 began, spent;
};

static DEFINE_PER_CPU(struct burst, waker_bursts);

unsigned int pmutap_waker_users __read_mostly;

void pmutap_waker_expect(struct pmutap_context *ctx)
{
	struct pmutap_wait *wait = &ctx->wait;
	u64 soonest = 0;

	pmutap_for_each_observer(counter, ctx, ctx->last_cpu) {
		u64 period = counter->meter.period;

		if (pmutap_wants_causes(counter))
			soonest = min_not_zero(soonest, period - wait->blocked % period);
	}
	if (soonest)
		WRITE_ONCE(wait->due, wait->since + soonest);
}

/* Whether the session of @event samples current too, with the same rights. */
static bool shows_stack_of_current(const struct pmutap_event *event)
{
	struct pmutap_context *own = this_cpu_ptr(&pmutap_cpu)->task;

	if (!event->task)
		return pmutap_in_cgroup(event, current);
	if (!own || own->task != current || !pmutap_may_see(event, current))
		return false;
	pmutap_for_each_on(counter, own, smp_processor_id()) {
		const struct pmutap_event *other = counter->event;

		if (other->wall && other->session == event->session &&
		    other->opener_process == event->opener_process && other->account == event->account &&
		    other->encoder.walker.anywhere == event->encoder.walker.anywhere)
			return true;
	}
	return false;
}

/* Without privilege, only the user's own programs, where its pid namespace has them. */
static bool may_name_current(const struct pmutap_event *event)
{
	return !event->restricted ||
	       (pmutap_may_see(event, current) && pmutap_account_is_current(event->account) &&
		pmutap_encoder_ids(&event->encoder, current));
}

static u32 waker_context(void)
{
	if (in_serving_softirq() && !hardirq_count())
		return PMUTAP_WAKER_SOFTIRQ;
	if (!in_task() || is_idle_task(current))
		return PMUTAP_WAKER_INTERRUPT;
	return current->flags & PF_KTHREAD ? PMUTAP_WAKER_KERNEL_THREAD : PMUTAP_WAKER_THREAD;
}

/* *@kind gets the kind of cost that it has. */
static noinline bool write_waker(struct pmutap_counter *counter, struct pmutap_context *ctx,
				 bool with_stacks, enum pmutap_wall_cost *kind)
{
	const struct pmutap_event *event = counter->event;
	u64 ids = pmutap_encoder_ids(&event->encoder, ctx->task);
	struct pt_regs here = {}, *regs = &here, *user = pmutap_user_regs(current);
	struct pmutap_waker waker = {
		.size		= sizeof(waker),
		.context	= waker_context(),
		.start		= ctx->wait.since,
		.woken		= READ_ONCE(ctx->wait.woken),
		.syscall	= -1,
	};
	bool bystander = waker.context == PMUTAP_WAKER_INTERRUPT;
	bool shown = !bystander && shows_stack_of_current(event);
	struct pmutap_sample_extra extra = {
		.task		= &init_task,
		.cpu		= smp_processor_id(),
		.raw		= &waker,
		.raw_size	= sizeof(waker),
		.weight		= PMUTAP_THREAD_WAKING,
		.kernel_only	= !shown || !with_stacks,
	};

	memcpy(waker.sleeper, &ids, sizeof(ids));
	if (shown || (!bystander && may_name_current(event))) {
		extra.task = current;
		strscpy(waker.comm, current->comm, sizeof(waker.comm));
	}
	if (user && extra.task == current && (shown || !event->restricted)) {
		waker.syscall = syscall_get_nr(current, user);
		waker.arch = syscall_get_arch(current);
	}

	*kind = extra.kernel_only ? PMUTAP_COST_BARE_WAKER : PMUTAP_COST_WAKER;
	if (with_stacks && !event->attr.exclude_kernel) {
		perf_fetch_caller_regs(regs);
	} else if (!extra.kernel_only && user && user_mode(user)) {
		regs = user;
	} else {
		pmutap_arch_kernel_regs(regs, 0);
		extra.kernel = &ids;	/* of which no frame is read */
	}
	return pmutap_observer_note(counter, regs, &extra);
}

static bool write_within_limits(struct pmutap_counter *counter, struct pmutap_context *ctx)
{
	struct burst *burst = this_cpu_ptr(&waker_bursts);
	u64 began = local_clock();
	enum pmutap_wall_cost kind;
	bool written;

	if (pmutap_observer_paused_until(counter, began))
		return false;
	if (began - burst->began > BURST_WINDOW)
		*burst = (struct burst){ began };
	written = write_waker(counter, ctx, burst->spent < BURST_TIME, &kind);
	burst->spent += local_clock() - began;
	pmutap_observer_pay(counter, kind, began);
	return written;
}

static void tell_observers(struct pmutap_context *ctx, u64 now)
{
	pmutap_for_each_observer(counter, ctx, smp_processor_id()) {
		struct pmutap_event *event = counter->event;

		if (!pmutap_wants_causes(counter))
			continue;
		WRITE_ONCE(ctx->wait.woken, now);
		if (now - ctx->wait.since < event->options.min_wait ||
		    !pmutap_earned(counter, &ctx->wait, PMUTAP_THREAD_BLOCKED, 0, now) ||
		    !pmutap_may_see(event, ctx->task))
			continue;
		atomic64_inc(write_within_limits(counter, ctx) ? &event->wall->wakers :
								 &event->wall->wakers_missed);
	}
}

/* The context's lock nests inside the run queue's, so inside the pi_lock that the waker holds. */
static noinline void sample_waker(struct pmutap_context *ctx, u64 now)
{
	if (!pmutap_cpu_may_write() || !pmutap_cpu_try_own())
		return;
	raw_spin_lock(&ctx->lock);
	/* Pairs with pmutap_context_leave().  A thread that is still leaving has hardly waited. */
	if (smp_load_acquire(&ctx->cpu) < 0 && ctx->seen && !ctx->dead && now > ctx->wait.since)
		tell_observers(ctx, now);
	raw_spin_unlock(&ctx->lock);
	pmutap_cpu_disown();
}

/*
 * For a thread whose wakers are wanted the blocked time ends here, so that both agree on what it
 * has earned.  One that is due at zero had no such observer when it blocked, but may have one now.
 */
void pmutap_waker_waking(struct task_struct *task)
{
	/* A task that wakes itself has not blocked, and may have interrupts on. */
	struct pmutap_context *ctx = task == current ? NULL : pmutap_context_find(task);
	u64 now, due;

	if (!ctx || READ_ONCE(ctx->wait.woken))
		return;
	now = ktime_get_mono_fast_ns();
	due = READ_ONCE(ctx->wait.due);
	if (due)
		WRITE_ONCE(ctx->wait.woken, now);
	if (now >= due)
		sample_waker(ctx, now);
}
