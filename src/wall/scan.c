// SPDX-License-Identifier: GPL-2.0-only
/*
 * A scan stops no thread.  A context's lock keeps its thread from running or exiting,
 * but is held only while the kernel stack is read.  The user stack is read afterwards,
 * and thrown away if the thread has run meanwhile.  Otherwise both are saved for later
 * scans, until the thread does run.  So is the sample that was made of them, which those
 * scans only copy.
 */
#include <linux/delay.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "bounds.h"
#include "compat/hrtimer.h"
#include "compat/workqueue.h"
#include "counter/context.h"
#include "counter/context_call.h"
#include "counter/counter.h"
#include "event/event.h"
#include "wait/saved_stacks.h"
#include "wait/wait.h"
#include "wall/observer.h"
#include "wall/off_cpu.h"
#include "wall/scan.h"

/* The most threads, and about the longest, that one command writes samples for. */
#define BATCH		64
#define BATCH_TIME	(100 * NSEC_PER_USEC)
/* So many samples that are only copied share one reading of the clock. */
#define QUICK_RUN	8

/*
 * A user can open any number of events, so those without privilege scan one at a
 * time between them, and rest for as long as they have worked.
 */
static struct workqueue_struct *restricted_wq;
static DEFINE_MUTEX(restricted_mutex);
static u64 restricted_work;	/* restricted_mutex; since the last rest */

#define MAX_REST	(10 * NSEC_PER_MSEC)

/*
 * A copy of every sleeper's stack could flood the ring.  So a pass that lacks tables asks for
 * them, leaves those threads out, and is repeated, each time after twice as long.
 */
#define FIRST_RETRY	(10 * NSEC_PER_MSEC)
#define LAST_RETRY	(128 * FIRST_RETRY)

struct sleeper {
	struct pmutap_context *ctx;
	struct pmutap_depth depth;
};

struct pmutap_scanner {
	struct pmutap_event *event;
	struct hrtimer timer;
	struct work_struct work;
	u64 interval;
	u64 grid;			/* when the next regular pass is due */
	u64 retry;			/* how soon to pass again; zero if no table is lacking */
	bool stopping;

	struct mutex pass_mutex;	/* this, or restricted_mutex, guards the rest */
	bool patient, lacked_table;	/* see scan_once() */
	bool unwound;			/* a stack has been read since the last rest */
	u64 resumed;			/* when its work was last counted */
	struct sleeper batch[BATCH];
	unsigned int batch_size;
	int batch_cpu;
	struct pt_regs user_regs;
	u64 frames[PMUTAP_WAIT_KERNEL_FRAMES];
};

/*
 * Whether the task is off every CPU, and cannot come back while we have the lock.
 * A context that was made after the exit hook is not dead, but its stack may be gone.
 */
static inline bool is_off_cpu(struct pmutap_context *ctx)
{
	lockdep_assert_held(&ctx->lock);
	/* Pair with pmutap_context_leave(), and with the scheduler's end of that switch. */
	return smp_load_acquire(&ctx->cpu) < 0 && !smp_load_acquire(&ctx->task->on_cpu) &&
	       ctx->seen && !ctx->dead && !(READ_ONCE(ctx->task->flags) & PF_EXITING);
}

/* What has been saved of the current wait that would serve @event, or NULL. */
static struct pmutap_saved_stacks *stacks_of(const struct pmutap_event *event,
					     const struct pmutap_context *ctx)
{
	return pmutap_saved_stacks_find(ctx->saved_stacks, &event->encoder.walker, ctx->wait.since);
}

static bool is_observed(const struct pmutap_event *event, struct pmutap_context *ctx)
{
	const struct pmutap_counter *counter = pmutap_counter_for(event, ctx);

	return counter && READ_ONCE(counter->state) == PMUTAP_ON;
}

static struct pmutap_depth full_depth(const struct pmutap_event *event)
{
	return (struct pmutap_depth){ event->encoder.max_stack, event->encoder.stack_user };
}

static bool reaches(const struct pmutap_saved_stacks *saved, struct pmutap_depth depth)
{
	return saved && saved->depth.frames >= depth.frames && saved->depth.bytes >= depth.bytes;
}

static bool is_cut(const struct pmutap_saved_stacks *saved, enum pmutap_cut cut)
{
	return saved->stacks.user && saved->stacks.user->cut == cut;
}

static bool may_improve(const struct pmutap_saved_stacks *saved)
{
	return is_cut(saved, PMUTAP_CUT_FAULT) || is_cut(saved, PMUTAP_CUT_TABLE) ||
	       (saved->stacks.user && saved->stacks.user->lacks_python);
}

/*
 * Events share a thread's stacks, and each cuts them to its own depth.  So during
 * one wait they only ever get deeper.
 */
static struct pmutap_depth deepened(struct pmutap_depth depth, const struct pmutap_saved_stacks *old)
{
	if (old) {
		depth.frames = max(depth.frames, old->depth.frames);
		depth.bytes = max(depth.bytes, old->depth.bytes);
	}
	return depth;
}

/* Takes over @saved.  Returns false if another event has meanwhile kept what this lacks. */
static bool keep_stacks(const struct pmutap_event *event, struct pmutap_context *ctx,
			struct pmutap_saved_stacks *saved)
{
	bool settled = true;

	raw_spin_lock_irq(&ctx->lock);
	if (is_off_cpu(ctx) && saved->since == ctx->wait.since) {
		settled = reaches(saved, deepened(saved->depth, stacks_of(event, ctx)));
		if (settled) {
			saved = pmutap_saved_stacks_keep(&ctx->saved_stacks, saved);
			WRITE_ONCE(ctx->wait.saved_for, 0);
		}
	}
	raw_spin_unlock_irq(&ctx->lock);
	pmutap_saved_stacks_free(saved);
	return settled;
}

/* Returns 1 if the event has a sample of this thread to take, 0 if not, or -EAGAIN. */
static int try_unwind(struct pmutap_scanner *scanner, const struct sleeper *sleeper)
{
	const struct pmutap_event *event = scanner->event;
	struct pmutap_context *ctx = sleeper->ctx;
	struct pmutap_walk walk = {
		.next	= scanner->frames,
		.end	= scanner->frames + ARRAY_SIZE(scanner->frames),
	};
	struct pmutap_saved_stacks *saved;
	struct pmutap_depth depth;
	struct pt_regs *regs = NULL;
	u64 since = 0;
	bool wanted;

	raw_spin_lock_irq(&ctx->lock);
	wanted = is_off_cpu(ctx) && is_observed(event, ctx);
	saved = stacks_of(event, ctx);
	if (wanted && (!reaches(saved, sleeper->depth) || may_improve(saved))) {
		since = ctx->wait.since;
		depth = deepened(sleeper->depth, saved);
		pmutap_arch_walk_off_cpu(&walk, ctx->task);
		regs = pmutap_user_regs(ctx->task);
		if (regs)
			scanner->user_regs = *regs;
	}
	raw_spin_unlock_irq(&ctx->lock);
	if (!since)
		return wanted;

	scanner->unwound = true;
	saved = pmutap_saved_stacks_create(ctx->task, regs ? &scanner->user_regs : NULL,
					   scanner->frames, walk.next - scanner->frames,
					   &event->encoder.walker, depth, event->restricted);
	if (!saved)
		return 0;
	if (is_cut(saved, PMUTAP_CUT_TABLE)) {
		scanner->lacked_table = true;
		if (scanner->patient) {
			pmutap_saved_stacks_free(saved);
			return 0;
		}
	}
	saved->since = since;
	return keep_stacks(event, ctx, saved) ? 1 : -EAGAIN;
}

/* Each try that fails has lost to one of the few other wall clocks on the thread. */
static bool unwind_sleeper(struct pmutap_scanner *scanner, const struct sleeper *sleeper)
{
	int ret = -EAGAIN;

	for (unsigned int i = 0; ret == -EAGAIN && i < PMUTAP_MAX_WALL_PER_THREAD; i++)
		ret = try_unwind(scanner, sleeper);
	return ret > 0;
}

/*
 * Returns whether that was quick.  A thread that is passed over loses nothing: the samples that it
 * has earned stay pending.
 */
static bool write_one(const struct pmutap_event *event, const struct sleeper *sleeper, int cpu, u64 now)
{
	struct pmutap_context *ctx = sleeper->ctx;
	struct pmutap_saved_stacks *saved;
	struct pmutap_counter *counter;

	if (!is_off_cpu(ctx))
		return true;
	WRITE_ONCE(ctx->wait.saved_for, 0);
	if (ctx->last_cpu != cpu || (event->cpu >= 0 && event->cpu != cpu))
		return true;
	saved = stacks_of(event, ctx);
	counter = pmutap_counter_for(event, ctx);
	if (!reaches(saved, sleeper->depth) || !counter || !pmutap_observes(counter, ctx))
		return true;
	if (reaches(saved, full_depth(event)) && !may_improve(saved))
		WRITE_ONCE(ctx->wait.saved_for, event->encoder.id);
	return pmutap_off_cpu_sample(counter, ctx, saved, now);
}

static void write_some(void *arg)
{
	struct pmutap_scanner *scanner = arg;
	u64 began = local_clock(), now = began;

	while (scanner->batch_size && now - began < BATCH_TIME) {
		const struct sleeper *sleeper = &scanner->batch[--scanner->batch_size];
		bool quick;

		raw_spin_lock(&sleeper->ctx->lock);
		quick = write_one(scanner->event, sleeper, scanner->batch_cpu, now);
		raw_spin_unlock(&sleeper->ctx->lock);
		if (!quick || scanner->batch_size % QUICK_RUN == 0)
			now = local_clock();
	}
}

static void take_rest(struct pmutap_scanner *scanner)
{
	u64 now;

	scanner->unwound = false;
	cond_resched();
	if (!scanner->event->restricted)
		return;

	now = ktime_get_ns();
	restricted_work += now - scanner->resumed;
	if (restricted_work > BATCH_TIME) {
		fsleep(min_t(u64, restricted_work, MAX_REST) / NSEC_PER_USEC);
		restricted_work = 0;
		now = ktime_get_ns();
	}
	scanner->resumed = now;
}

static void write_batch(struct pmutap_scanner *scanner)
{
	while (scanner->batch_size) {
		pmutap_context_call(per_cpu(pmutap_cpu_context, scanner->batch_cpu), write_some,
				    scanner);
		take_rest(scanner);
	}
}

/* Without the lock, so only a guess. */
static bool seems_saved(const struct pmutap_event *event, const struct pmutap_context *ctx)
{
	return READ_ONCE(ctx->wait.saved_for) == event->encoder.id && READ_ONCE(ctx->cpu) < 0;
}

static void scan_contexts(struct pmutap_scanner *scanner, struct pmutap_context **ctx)
{
	const struct pmutap_event *event = scanner->event;
	const struct pmutap_depth depth = full_depth(event);
	unsigned int passed = 0;

	for (; *ctx && !READ_ONCE(scanner->stopping) && !fatal_signal_pending(current); ctx++) {
		struct sleeper sleeper = {
			*ctx, event->restricted ? pmutap_saved_stacks_limit(depth) : depth
		};
		int cpu = READ_ONCE((*ctx)->last_cpu);

		if (scanner->unwound || ++passed % BATCH == 0)
			take_rest(scanner);
		if (!seems_saved(event, *ctx) && !unwind_sleeper(scanner, &sleeper))
			continue;
		if (scanner->batch_size == BATCH || scanner->batch_cpu != cpu)
			write_batch(scanner);
		scanner->batch_cpu = cpu;
		scanner->batch[scanner->batch_size++] = sleeper;
	}
	write_batch(scanner);
}

/* Returns whether some thread's walk lacked a table.  A @patient pass takes no sample of those. */
static bool scan_once(struct pmutap_scanner *scanner, bool patient)
{
	struct mutex *mutex = scanner->event->restricted ? &restricted_mutex : &scanner->pass_mutex;
	struct pmutap_context **list;
	bool lacked_table;

	if (mutex_lock_killable(mutex))
		return false;
	scanner->patient = patient;
	scanner->lacked_table = false;
	scanner->resumed = ktime_get_ns();
	list = pmutap_contexts_collect(scanner->event->cpu);
	if (list) {
		scan_contexts(scanner, list);
		pmutap_contexts_release(list);
	}
	take_rest(scanner);
	lacked_table = scanner->lacked_table;
	mutex_unlock(mutex);
	return lacked_table;
}

void pmutap_scan(struct pmutap_scanner *scanner)
{
	scan_once(scanner, false);
}

static void start_timer(struct pmutap_scanner *scanner, u64 earliest)
{
	ktime_t due = scanner->grid;

	if (scanner->retry && scanner->retry < LAST_RETRY)
		due = min_t(ktime_t, due, max(earliest, ktime_get_ns() + scanner->retry));
	hrtimer_start(&scanner->timer, due, HRTIMER_MODE_ABS);
}

/* Passes keep to a grid.  One that is too slow for the budget makes the next skip some. */
static void scan_worker(struct work_struct *work)
{
	struct pmutap_scanner *scanner = container_of(work, struct pmutap_scanner, work);
	u64 began = ktime_get_ns(), next;

	if (!scan_once(scanner, scanner->retry < LAST_RETRY))
		scanner->retry = 0;
	else
		scanner->retry = clamp_t(u64, 2 * scanner->retry, FIRST_RETRY, LAST_RETRY);
	if (READ_ONCE(scanner->stopping) || pmutap_event_hung_up(scanner->event))
		return;

	next = began + min_t(u64, ktime_get_ns() - began, NSEC_PER_SEC) * 1000000 /
		       scanner->event->options.budget;
	if (scanner->grid <= next)
		scanner->grid += roundup(next + 1 - scanner->grid, scanner->interval);
	start_timer(scanner, next);
}

static enum hrtimer_restart scan_due(struct hrtimer *timer)
{
	struct pmutap_scanner *scanner = container_of(timer, struct pmutap_scanner, timer);

	if (!READ_ONCE(scanner->stopping))
		queue_work(scanner->event->restricted ? restricted_wq : system_dfl_wq,
			   &scanner->work);
	return HRTIMER_NORESTART;
}

struct pmutap_scanner *pmutap_scan_start(struct pmutap_event *event, u64 period)
{
	struct pmutap_scanner *scanner = kzalloc(sizeof(*scanner), GFP_KERNEL_ACCOUNT);

	if (!scanner)
		return NULL;

	scanner->event = event;
	scanner->interval = clamp_t(u64, max(event->options.idle_period, period),
				    event->config.min_period, PMUTAP_MAX_PERIOD);
	mutex_init(&scanner->pass_mutex);
	INIT_WORK(&scanner->work, scan_worker);
	hrtimer_setup(&scanner->timer, scan_due, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	scanner->grid = ktime_get_ns() + scanner->interval;
	scanner->retry = event->encoder.walker.tables ? FIRST_RETRY : 0;
	start_timer(scanner, 0);
	return scanner;
}

void pmutap_scan_stop(struct pmutap_scanner *scanner)
{
	/* The timer and the worker start each other, but neither once it has seen this. */
	WRITE_ONCE(scanner->stopping, true);
	hrtimer_cancel(&scanner->timer);
	cancel_work_sync(&scanner->work);
	hrtimer_cancel(&scanner->timer);
}

static void forget_stacks(struct pmutap_context *ctx)
{
	struct pmutap_saved_stacks *saved = NULL;

	raw_spin_lock_irq(&ctx->lock);
	swap(ctx->saved_stacks, saved);
	raw_spin_unlock_irq(&ctx->lock);
	pmutap_saved_stacks_free(saved);
}

/* If memory is short they stay, until their threads are scanned again or exit. */
void pmutap_scan_forget(void)
{
	pmutap_contexts_visit(forget_stacks);
}

int pmutap_scan_init(void)
{
	restricted_wq = alloc_ordered_workqueue("pmutap_sweep", 0);
	return restricted_wq ? 0 : -ENOMEM;
}

void pmutap_scan_exit(void)
{
	destroy_workqueue(restricted_wq);
}
