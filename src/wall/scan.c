// SPDX-License-Identifier: GPL-2.0-only
/*
 * The wall clock's sweep over threads that stay off the CPU.  It stops none of
 * them: a context's lock keeps its thread from running or exiting only while the
 * kernel stack is read.  The user stack is read afterwards, thrown away if the
 * thread ran meanwhile, and otherwise kept until it does.
 */
#include <linux/delay.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "bounds.h"
#include "compat/hrtimer.h"
#include "compat/workqueue.h"
#include "control/read.h"
#include "counter/context.h"
#include "task/link.h"
#include "wait/saved_stacks.h"
#include "wall/scan.h"

/* The most threads, and about the longest, that one command writes samples for. */
#define BATCH		16
#define BATCH_TIME	(100 * NSEC_PER_USEC)

/*
 * A user can open any number of events, so those without privilege sweep one at a
 * time between them, and rest for as long as they have worked.
 */
static struct workqueue_struct *restricted_wq;
static DEFINE_MUTEX(restricted_mutex);
static u64 restricted_work;	/* restricted_mutex; since the last rest */

#define MAX_REST	(10 * NSEC_PER_MSEC)

struct sleeper {
	struct pmutap_context *ctx;
	struct pmutap_depth depth;
};

struct pmutap_sweeper {
	struct pmutap_event *event;
	struct hrtimer timer;
	struct work_struct work;
	u64 interval;
	bool stopping;

	struct mutex pass_mutex;	/* this, or restricted_mutex, guards the rest */
	u64 resumed;			/* when its work was last counted */
	struct sleeper batch[BATCH];
	unsigned int batch_size;
	int batch_cpu;
	struct pt_regs user_regs;
	u64 frames[PMUTAP_WALL_KERNEL_FRAMES];
};

/*
 * Whether the task is off every CPU, and cannot come back while we have the lock.
 * A context that was made after the exit hook is not dead, but its stack may be gone.
 */
static bool is_parked(struct pmutap_context *ctx)
{
	lockdep_assert_held(&ctx->lock);
	/* Pair with pmutap_context_leave(), and with the scheduler's end of that switch. */
	return smp_load_acquire(&ctx->cpu) < 0 && !smp_load_acquire(&ctx->task->on_cpu) &&
	       ctx->seen && !ctx->dead && !(READ_ONCE(ctx->task->flags) & PF_EXITING);
}

static bool is_current(const struct pmutap_parked *parked, const struct pmutap_context *ctx)
{
	return parked && parked->since == ctx->wait.since;
}

static bool is_observed(const struct pmutap_event *event, struct pmutap_context *ctx)
{
	const struct pmutap_counter *counter = event->task ? pmutap_counter_find(ctx, event) :
							     event->origin;

	return counter && READ_ONCE(counter->state) == PMUTAP_ON;
}

static bool reaches(const struct pmutap_parked *parked, struct pmutap_depth depth)
{
	return parked->depth.frames >= depth.frames && parked->depth.bytes >= depth.bytes;
}

static bool has_stacks(const struct pmutap_context *ctx, struct pmutap_depth depth)
{
	return is_current(ctx->parked, ctx) && reaches(ctx->parked, depth);
}

static bool met_a_fault(const struct pmutap_parked *parked)
{
	return parked->stacks.user && parked->stacks.user->cut == PMUTAP_CUT_FAULT;
}

/*
 * Events share a thread's stacks, and each cuts them to its own depth.  So during
 * one wait they only ever get deeper.
 */
static struct pmutap_depth deepened(struct pmutap_depth depth, const struct pmutap_context *ctx)
{
	if (is_current(ctx->parked, ctx)) {
		depth.frames = max(depth.frames, ctx->parked->depth.frames);
		depth.bytes = max(depth.bytes, ctx->parked->depth.bytes);
	}
	return depth;
}

/* Takes over @parked.  Returns false if another event has meanwhile kept what this lacks. */
static bool keep_stacks(struct pmutap_context *ctx, struct pmutap_parked *parked)
{
	bool settled = true;

	raw_spin_lock_irq(&ctx->lock);
	if (is_parked(ctx) && is_current(parked, ctx)) {
		settled = reaches(parked, deepened(parked->depth, ctx));
		if (settled)
			swap(ctx->parked, parked);
	}
	raw_spin_unlock_irq(&ctx->lock);
	pmutap_parked_free(parked);
	return settled;
}

/* Returns 1 if the event has a sample of this thread to take, 0 if not, or -EAGAIN. */
static int try_unwind(struct pmutap_sweeper *sweeper, const struct sleeper *sleeper)
{
	const struct pmutap_event *event = sweeper->event;
	struct pmutap_context *ctx = sleeper->ctx;
	struct pmutap_walk walk = {
		.next	= sweeper->frames,
		.end	= sweeper->frames + ARRAY_SIZE(sweeper->frames),
	};
	struct pmutap_parked *parked;
	struct pmutap_depth depth;
	struct pt_regs *regs = NULL;
	u64 since = 0;
	bool wanted;

	raw_spin_lock_irq(&ctx->lock);
	wanted = is_parked(ctx) && is_observed(event, ctx);
	if (wanted && (!has_stacks(ctx, sleeper->depth) || met_a_fault(ctx->parked))) {
		since = ctx->wait.since;
		depth = deepened(sleeper->depth, ctx);
		pmutap_arch_walk_parked(&walk, ctx->task);
		regs = pmutap_user_regs(ctx->task);
		if (regs)
			sweeper->user_regs = *regs;
	}
	raw_spin_unlock_irq(&ctx->lock);
	if (!since)
		return wanted;

	parked = pmutap_parked_create(event, depth, ctx->task, regs ? &sweeper->user_regs : NULL,
				      sweeper->frames, walk.next - sweeper->frames);
	if (!parked)
		return 0;
	parked->since = since;
	return keep_stacks(ctx, parked) ? 1 : -EAGAIN;
}

/* Each try that fails has lost to one of the few other wall clocks on the thread. */
static bool unwind_sleeper(struct pmutap_sweeper *sweeper, const struct sleeper *sleeper)
{
	int ret = -EAGAIN;

	for (unsigned int i = 0; ret == -EAGAIN && i < 3 * PMUTAP_MAX_WALL_PER_LIST; i++)
		ret = try_unwind(sweeper, sleeper);
	return ret > 0;
}

/* A thread that is passed over loses nothing: it still owes the time. */
static void write_some(void *arg)
{
	struct pmutap_sweeper *sweeper = arg;
	u64 began = ktime_get_mono_fast_ns(), now = began;

	while (sweeper->batch_size && now - began < BATCH_TIME) {
		const struct sleeper *sleeper = &sweeper->batch[--sweeper->batch_size];
		struct pmutap_context *ctx = sleeper->ctx;

		raw_spin_lock(&ctx->lock);
		if (is_parked(ctx) && ctx->last_cpu == sweeper->batch_cpu &&
		    has_stacks(ctx, sleeper->depth))
			pmutap_wall_sweep_one(sweeper->event, ctx, &ctx->parked->stacks, now);
		raw_spin_unlock(&ctx->lock);
		now = ktime_get_mono_fast_ns();
	}
}

static void take_rest(struct pmutap_sweeper *sweeper)
{
	u64 now;

	cond_resched();
	if (!sweeper->event->restricted)
		return;

	now = ktime_get_ns();
	restricted_work += now - sweeper->resumed;
	if (restricted_work > BATCH_TIME) {
		fsleep(min_t(u64, restricted_work, MAX_REST) / NSEC_PER_USEC);
		restricted_work = 0;
		now = ktime_get_ns();
	}
	sweeper->resumed = now;
}

static void write_batch(struct pmutap_sweeper *sweeper)
{
	while (sweeper->batch_size) {
		pmutap_context_call(per_cpu(pmutap_cpu_context, sweeper->batch_cpu), write_some,
				    sweeper);
		take_rest(sweeper);
	}
}

static void sweep_contexts(struct pmutap_sweeper *sweeper, struct pmutap_context **ctx)
{
	for (; *ctx && !READ_ONCE(sweeper->stopping) && !fatal_signal_pending(current); ctx++) {
		struct sleeper sleeper = { *ctx, pmutap_parked_depth(sweeper->event) };
		int cpu = READ_ONCE((*ctx)->last_cpu);

		take_rest(sweeper);
		if (!unwind_sleeper(sweeper, &sleeper))
			continue;
		if (sweeper->batch_size == BATCH || sweeper->batch_cpu != cpu)
			write_batch(sweeper);
		sweeper->batch_cpu = cpu;
		sweeper->batch[sweeper->batch_size++] = sleeper;
	}
	write_batch(sweeper);
}

static void sweep(struct pmutap_sweeper *sweeper)
{
	struct mutex *mutex = sweeper->event->restricted ? &restricted_mutex : &sweeper->pass_mutex;
	struct pmutap_context **list;

	if (mutex_lock_killable(mutex))
		return;
	sweeper->resumed = ktime_get_ns();
	list = pmutap_contexts_collect(sweeper->event->cpu);
	if (list) {
		sweep_contexts(sweeper, list);
		pmutap_contexts_release(list);
	}
	take_rest(sweeper);
	mutex_unlock(mutex);
}

/* Passes keep to a grid.  One that is too slow for the budget makes the next skip some. */
static void sweep_worker(struct work_struct *work)
{
	struct pmutap_sweeper *sweeper = container_of(work, struct pmutap_sweeper, work);
	u64 began = ktime_get_ns(), next;

	sweep(sweeper);
	if (READ_ONCE(sweeper->stopping) || pmutap_event_hung_up(sweeper->event))
		return;

	next = began + min_t(u64, ktime_get_ns() - began, NSEC_PER_SEC) * 1000000 /
		       sweeper->event->options.budget;
	hrtimer_forward(&sweeper->timer, next, sweeper->interval);
	hrtimer_start_expires(&sweeper->timer, HRTIMER_MODE_ABS);
}

static enum hrtimer_restart sweep_due(struct hrtimer *timer)
{
	struct pmutap_sweeper *sweeper = container_of(timer, struct pmutap_sweeper, timer);

	if (!READ_ONCE(sweeper->stopping))
		queue_work(sweeper->event->restricted ? restricted_wq : system_dfl_wq,
			   &sweeper->work);
	return HRTIMER_NORESTART;
}

int pmutap_sweep_start(struct pmutap_event *event, u64 period)
{
	struct pmutap_sweeper *sweeper;

	if (!event->wall || event->options.flags & PMUTAP_F_WALL_LIGHT)
		return 0;
	sweeper = kzalloc(sizeof(*sweeper), GFP_KERNEL_ACCOUNT);
	if (!sweeper)
		return -ENOMEM;

	sweeper->event = event;
	sweeper->interval = clamp_t(u64, max(event->options.idle_period, period),
				    event->config.min_period, PMUTAP_MAX_PERIOD);
	mutex_init(&sweeper->pass_mutex);
	INIT_WORK(&sweeper->work, sweep_worker);
	hrtimer_setup(&sweeper->timer, sweep_due, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	event->sweeper = sweeper;
	hrtimer_start(&sweeper->timer, ktime_get_ns() + sweeper->interval, HRTIMER_MODE_ABS);
	return 0;
}

void pmutap_sweep_stop(struct pmutap_event *event)
{
	struct pmutap_sweeper *sweeper = event->sweeper;

	if (!sweeper)
		return;

	/* The timer and the worker start each other, but neither once it has seen this. */
	WRITE_ONCE(sweeper->stopping, true);
	hrtimer_cancel(&sweeper->timer);
	cancel_work_sync(&sweeper->work);
	hrtimer_cancel(&sweeper->timer);
}

void pmutap_sweep_flush(struct pmutap_event *event)
{
	if (event->sweeper)
		sweep(event->sweeper);
}

static void forget_parked(struct pmutap_context *ctx)
{
	struct pmutap_parked *parked = NULL;

	raw_spin_lock_irq(&ctx->lock);
	swap(ctx->parked, parked);
	raw_spin_unlock_irq(&ctx->lock);
	pmutap_parked_free(parked);
}

/* If memory is short they stay, until their threads are swept again or exit. */
void pmutap_sweep_forget(void)
{
	pmutap_contexts_visit(forget_parked);
}

int pmutap_sweep_init(void)
{
	restricted_wq = alloc_ordered_workqueue("pmutap_sweep", 0);
	return restricted_wq ? 0 : -ENOMEM;
}

void pmutap_sweep_exit(void)
{
	destroy_workqueue(restricted_wq);
}
