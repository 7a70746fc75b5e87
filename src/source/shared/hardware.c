// SPDX-License-Identifier: GPL-2.0-only
/*
 * Meters on the kernel's hardware counters.
 *
 * By the time that perf calls back for an overflow, it has begun the next period.  So a
 * period that we choose then is used for the one after, as in perf's own frequency
 * mode.
 *
 * A meter is "aligned" while its "left" equals what is left of its kernel counter's
 * period.  It is not aligned when it starts beside a kernel counter that is already
 * running.  Its next sample then weighs what the meter itself has counted.
 */
#include <linux/math64.h>
#include <linux/sched/clock.h>
#include <linux/sched/task_stack.h>

#include "bounds.h"
#include "compat/perf_event.h"
#include "cpu/command.h"
#include "cpu/monotonic.h"
#include "cpu/owner.h"
#include "source/shared/request.h"

/* hw_perf_event::interrupts counts overflows in this tick, or is this if perf has had enough. */
#define THROTTLED_BY_PERF	U64_MAX
/* A counter whose meter is stopped is slowed down until it overflows no more often than this. */
#define MAX_UNWANTED_PER_TICK	32

/* Changed by the CPU's owner; an NMI may walk it at any time. */
static DEFINE_PER_CPU(struct hlist_head, hardware_meters);

/* Changes whenever the counter that a meter has found may be about to be freed. */
static __always_inline u64 counter_key(const struct pmutap_meter *meter)
{
	/* Pairs with next_generation(). */
	u64 generation = smp_load_acquire(&meter->config->shared->generation);

	if (!meter->task)
		return generation;
	return generation + meter->task->self_exec_id + (meter->task->flags & PF_EXITING);
}

/* Perf frees a task's counters early in its exit, and late in an exec that gains privilege. */
static bool may_lose_counters(const struct task_struct *task)
{
	return task && (task->in_execve || task->flags & PF_EXITING);
}

static noinline void find_counter(struct pmutap_meter *meter, u64 key)
{
	struct perf_event *counter = pmutap_shared_find(meter->config->shared, meter->task);
	struct pmutap_link *link = &meter->link;

	link->counter = counter;
	link->key = counter && !may_lose_counters(meter->task) ? key : 0;
	if (counter && counter->id != link->id) {
		link->id = counter->id;
		link->waited = 0;
		link->aligned = false;
		meter->prev = 0;
	}
}

static __always_inline struct perf_event *counter_of_meter(struct pmutap_meter *meter)
{
	u64 key = counter_key(meter);

	if (unlikely(key != meter->link.key))
		find_counter(meter, key);
	return meter->link.counter;
}

static bool is_on_pmu(const struct perf_event *counter)
{
	return READ_ONCE(counter->state) == PERF_EVENT_STATE_ACTIVE &&
	       READ_ONCE(counter->oncpu) == smp_processor_id();
}

/*
 * Perf changes a counter only on its CPU, with interrupts off.  An NMI or an eviction can
 * come in the middle of that, when it is marked active and has no register yet.
 */
static void read_from_pmu(struct perf_event *counter)
{
	if (is_on_pmu(counter) && counter->hw.idx >= 0 && !(counter->hw.state & PERF_HES_STOPPED))
		counter->pmu->read(counter);
}

/* The time for which perf has kept an enabled counter off the PMU. */
static u64 time_waited(const struct perf_event *counter, u64 now)
{
	u64 waited = counter->total_time_enabled - counter->total_time_running;

	if (counter->state == PERF_EVENT_STATE_INACTIVE)
		waited += pmutap_perf_context_time(counter, now) - counter->tstamp;
	return waited;
}

static void note_stall(struct pmutap_meter *meter, struct perf_event *counter, u64 now)
{
	struct pmutap_link *link = &meter->link;
	s64 stalled = max_t(s64, now - link->stamp, 0);

	if (counter && counter->state == PERF_EVENT_STATE_ERROR) {
		WRITE_ONCE(meter->config->shared->failed, true);
	} else if (counter && counter->attach_state & PERF_ATTACH_CONTEXT) {
		u64 waited = time_waited(counter, now);

		if (!link->halted)
			stalled = clamp_t(s64, waited - link->waited, 0, stalled);
		else if (!link->period_time)
			stalled = clamp_t(s64, link->next_tick - link->stamp, 0, stalled);
		link->waited = waited;
	} else if (may_lose_counters(meter->task)) {
		/* There is nothing to scale up for: perf's count ends here too. */
		stalled = 0;
	}
	link->stamp = now;
	link->count = meter->prev;
	WRITE_ONCE(meter->stalled, meter->stalled + stalled);
}

static __always_inline void take_count(struct pmutap_meter *meter, struct perf_event *counter)
{
	u64 count = local64_read(&counter->count);

	pmutap_meter_advance(meter, count - meter->prev);
	meter->prev = count;
}

static void shared_update(struct pmutap_meter *meter, u64 now)
{
	struct perf_event *counter = counter_of_meter(meter);

	if (likely(counter)) {
		read_from_pmu(counter);
		take_count(meter, counter);
	}
	if (now)
		note_stall(meter, counter, now);
}

static void update_task_meters(void *unused)
{
	struct pmutap_meter *meter;

	hlist_for_each_entry(meter, this_cpu_ptr(&hardware_meters), node)
		if (meter->task)
			shared_update(meter, local_clock());
}

void pmutap_shared_last_count(void)
{
	pmutap_command_run(update_task_meters, NULL);
}

/* While perf throttles a counter it does not count either, so that time is a stall. */
static noinline void begin_halt(struct pmutap_meter *meter, struct perf_event *counter)
{
	struct pmutap_link *link = &meter->link;
	u64 now = local_clock(), counted = meter->prev - link->count;

	link->period_time = 0;
	if (counted >= meter->weight)
		link->period_time = mul_u64_u64_div_u64(now - link->stamp, meter->weight, counted);
	/* The period that perf has begun may hold a whole pause of ours. */
	if (!link->aligned)
		link->period_time *= max_t(s64, local64_read(&counter->hw.period_left) / (s64)meter->period, 1);
	note_stall(meter, counter, now);
	link->halted_at = now;
	link->next_tick = now + TICK_NSEC - pmutap_monotonic_at(now) % TICK_NSEC;
	link->halted = true;
	meter->halted(meter, true, 0);
}

/* Should the ticks lie elsewhere, any guess is better than no time at all. */
static u64 since_next_tick(const struct pmutap_link *link, u64 now)
{
	return now > link->next_tick ? now - link->next_tick : (now - link->halted_at) / 16;
}

/*
 * Nothing tells when perf restarts it.  Its next overflow comes about a period after that.  At
 * its lowest limit perf throttles at every overflow, so no period is ever timed; but it restarts
 * counters at a tick, and ticks fall on multiples of their length.
 */
static noinline void end_halt(struct pmutap_meter *meter, struct perf_event *counter)
{
	struct pmutap_link *link = &meter->link;
	u64 now = local_clock();

	link->stamp = min(link->stamp + link->period_time, now);
	note_stall(meter, counter, now);
	link->halted = false;
	meter->halted(meter, false, link->period_time ?: since_next_tick(link, now));
}

/* Overflows that came in an NMI while the CPU was owned. */
static noinline void skip_missed_overflows(struct pmutap_meter *meter, struct perf_event *counter)
{
	for (long missed = local_xchg(&meter->link.missed, 0); missed; missed--) {
		meter->left = 0;
		meter->skip(meter, PMUTAP_SKIPPED_BUSY);
	}
	meter->weight = counter ? counter->hw.last_period : meter->period;
	meter->left = counter ? local64_read(&counter->hw.period_left) : meter->period;
}

static void align_counter(struct pmutap_meter *meter, struct perf_event *counter)
{
	struct hw_perf_event *hw = &counter->hw;

	hw->sample_period = meter->period;
	if (is_on_pmu(counter)) {
		meter->link.aligned = abs(local64_read(&hw->period_left) - meter->left) <=
				      meter->weight / 64;
		return;
	}
	/* Perf loads this when it puts the counter on the PMU, which only this CPU can do. */
	local64_set(&hw->period_left, max_t(s64, meter->left, 1));
	hw->last_period = meter->weight;
	meter->link.aligned = true;
}

static int shared_start(struct pmutap_meter *meter, u64 now)
{
	struct perf_event *counter = counter_of_meter(meter);

	pmutap_assert_owner();
	meter->link.stamp = now;
	if (likely(counter)) {
		read_from_pmu(counter);
		meter->prev = local64_read(&counter->count);
		meter->link.count = meter->prev;
		meter->link.waited = time_waited(counter, now);
		if (meter->period)
			align_counter(meter, counter);
	}
	hlist_add_head_rcu(&meter->node, this_cpu_ptr(&hardware_meters));
	return 0;
}

static void shared_stop(struct pmutap_meter *meter, u64 now)
{
	pmutap_assert_owner();
	hlist_del_rcu(&meter->node);
	shared_update(meter, now);
	if (unlikely(local_read(&meter->link.missed)))
		skip_missed_overflows(meter, meter->link.counter);
	if (unlikely(meter->link.halted)) {
		meter->link.halted = false;
		meter->halted(meter, false, since_next_tick(&meter->link, now));
	}
}

#ifdef CONFIG_X86
/* Perf has put the exact address into registers that are otherwise from a moment later. */
static noinline void expire_precisely(struct pmutap_meter *meter, struct perf_sample_data *data,
				      struct pt_regs *regs)
{
	const struct perf_callchain_entry *chain = pmutap_perf_sample_chain(meter->link.counter, data);
	struct pmutap_detail detail = {
		.addr	= pmutap_perf_sample_addr(data),
		.exact	= regs->flags & PERF_EFLAGS_EXACT,
	};
	struct pt_regs user_regs;
	u64 ip = regs->ip;

	if (user_mode(regs)) {
		/* That moment may have been in the kernel, whose registers are not for everyone. */
		user_regs = *task_pt_regs(current);
		user_regs.ip = ip;
		regs = &user_regs;
	} else if (chain && chain->nr > 1) {
		detail.kernel = chain->ip + 1;
		detail.nr_kernel = chain->nr - 1;
	} else {
		detail.kernel = &ip;
		detail.nr_kernel = 1;
	}
	pmutap_meter_expire_with(meter, regs, &detail);
}
#else
static void expire_precisely(struct pmutap_meter *meter, struct perf_sample_data *data,
			     struct pt_regs *regs)
{
}
#endif

/*
 * More than a period is to pass before the next sample, because the event is throttled or
 * spent.  A period that perf has begun cannot be cut short, so a spent event, which may be
 * refreshed at any time, keeps its usual one.
 */
static noinline void steer_through_pause(struct pmutap_meter *meter, struct hw_perf_event *hw)
{
	s64 pause = meter->left - local64_read(&hw->period_left);

	hw->sample_period = pause > (s64)meter->period && pause < PMUTAP_MAX_PERIOD / 2 ? pause : meter->period;
	meter->link.aligned = false;
}

static __always_inline void serve_overflow(struct pmutap_meter *meter, struct perf_event *counter,
					   struct perf_sample_data *data, struct pt_regs *regs)
{
	struct hw_perf_event *hw = &counter->hw;
	bool aligned = meter->link.aligned;

	if (unlikely(local_read(&meter->link.missed))) {
		skip_missed_overflows(meter, counter);
		meter->left = 0;
	}
	if (unlikely(!aligned)) {
		if (meter->left > (s64)meter->weight / 2) {
			steer_through_pause(meter, hw);
			return;
		}
		meter->weight -= meter->left;
		meter->left = 0;
	}
	/* Perf makes the skid part of the next period, unless it is a whole one. */
	if (likely(meter->left + (s64)meter->weight > 0))
		meter->left = 0;

	if (unlikely(meter->config->detailed))
		expire_precisely(meter, data, regs);
	else
		meter->expire(meter, regs, local_clock());

	if (unlikely(meter->left > meter->weight)) {
		steer_through_pause(meter, hw);
		return;
	}
	hw->sample_period = meter->weight;
	meter->left = local64_read(&hw->period_left);
	meter->weight = aligned ? hw->last_period : meter->left;
	meter->link.aligned = true;
}

static noinline void slow_down(struct hw_perf_event *hw)
{
	if (hw->interrupts > MAX_UNWANTED_PER_TICK && hw->sample_period < PMUTAP_MAX_PERIOD / 2)
		hw->sample_period *= 2;
}

static void hardware_overflow(struct perf_event *counter, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	struct pmutap_meter *meter;

	/* During a switch, the next task's meter runs beside the last task's counter. */
	hlist_for_each_entry_rcu(meter, raw_cpu_ptr(&hardware_meters), node, true)
		if (meter->config->shared == counter->overflow_handler_context &&
		    meter->task == counter->hw.target)
			break;
	if (unlikely(!meter)) {
		slow_down(&counter->hw);
		return;
	}
	if (unlikely(!pmutap_cpu_try_own())) {
		local_inc(&meter->link.missed);
		return;
	}

	if (likely(counter_of_meter(meter) == counter)) {
		take_count(meter, counter);
		if (unlikely(meter->link.halted))
			end_halt(meter, counter);
		serve_overflow(meter, counter, data, regs);
		if (unlikely(counter->hw.interrupts == THROTTLED_BY_PERF))
			begin_halt(meter, counter);
	}
	pmutap_cpu_disown();
}

static int shared_hardware_open(struct pmutap_request *req, struct pmutap_config *config)
{
	return pmutap_shared_open_hardware(req, config, hardware_overflow);
}

/* It does not set "hardware", since perf multiplexes these counters and we do not. */
const struct pmutap_source pmutap_shared_hardware_source = {
	.exit	= pmutap_shared_exit,
	.open	= shared_hardware_open,
	.close	= pmutap_shared_close,
	.cpu_up	= pmutap_shared_cpu_up,
	.start	= shared_start,
	.stop	= shared_stop,
	.update	= shared_update,
};
