// SPDX-License-Identifier: GPL-2.0-only
/*
 * This may run in an NMI, so nothing here locks, allocates, faults or wakes.  All that
 * an ordinary sample needs is inline in overflow_generally().  Everything else is out
 * of line, behind a single test.
 */
#include <linux/jhash.h>

#include "bpf/verdict.h"
#include "compat/uaccess.h"
#include "counter/count.h"
#include "counter/counter.h"
#include "counter/period.h"
#include "cpu/owner.h"
#include "encode/sample.h"
#include "event/budget.h"
#include "event/event.h"
#include "event/read_format.h"
#include "event/visibility.h"
#include "sample/deferred.h"
#include "sample/overflow.h"
#include "sched/schedule.h"

/* Stands for the outcome of a deferred sample, which is counted when it is written. */
#define HANDED_OVER	PMUTAP_NEEDS_STACK

#define MAX_COST		NSEC_PER_MSEC
#define FIRST_COST_LIMIT	(20 * NSEC_PER_USEC)

static u64 __percpu *read_values;

/* Overflows skid across the boundaries that the hardware filters on, so they are tested again. */
static __always_inline enum pmutap_outcome filter(struct pmutap_counter *counter,
						  struct pt_regs *regs)
{
	const struct pmutap_event *event = counter->event;

	if (likely(user_mode(regs))) {
		counter->tally.hits_user++;
		return unlikely(event->drop_user) ? PMUTAP_FILTERED_MODE : PMUTAP_DELIVERED;
	}

	if (is_idle_task(current))
		counter->tally.hits_idle++;
	else
		counter->tally.hits_kernel++;

	/* A switch starts the next task's counters while the last one is still current. */
	if (counter->meter.task && counter->meter.task != current)
		return PMUTAP_FILTERED_TASK;
	if (event->drop_idle && is_idle_task(current))
		return PMUTAP_FILTERED_IDLE;
	if (event->drop_guest && current->flags & PF_VCPU)
		return PMUTAP_FILTERED_GUEST;
	return event->drop_kernel ? PMUTAP_FILTERED_MODE : PMUTAP_DELIVERED;
}

static __always_inline struct pmutap_bpf *program_of(const struct pmutap_event *event)
{
	return rcu_dereference_check(event->bpf, irqs_disabled() || in_nmi());
}

static noinline enum pmutap_outcome write_with_extras(struct pmutap_counter *counter,
						      struct pt_regs *regs, u64 weight, u64 now)
{
	struct pmutap_event *event = counter->event;
	struct pmutap_sample_extra extra = { .task = current, .cpu = raw_smp_processor_id() };
	const struct pmutap_detail *detail = counter->meter.detail;

	if (detail) {
		extra.addr = detail->addr;
		extra.raw = detail->raw;
		extra.raw_size = detail->raw_size;
		extra.kernel = detail->kernel;
		extra.nr_kernel = detail->nr_kernel;
		extra.misc = detail->exact ? PERF_RECORD_MISC_EXACT_IP : 0;
	}
	extra.weight = event->thread_state;
	if (event->encoder.sample_type & PERF_SAMPLE_READ) {
		u64 *values = raw_cpu_ptr(read_values);

		pmutap_group_refresh(counter->leader);
		extra.values = values;
		extra.nr_values = pmutap_counter_values(counter, values);
	}
	return pmutap_sample_write(&event->encoder, &counter->tally, regs, weight, now, &extra);
}

static noinline enum pmutap_outcome finish_stack(struct pmutap_counter *counter,
						 struct pt_regs *regs, u64 weight, u64 now)
{
	if (!pmutap_defer_sample(counter, regs, weight))
		return write_with_extras(counter, regs, weight, now);
	counter->tally.hits_user--;
	return HANDED_OVER;
}

static noinline enum pmutap_outcome take_special(struct pmutap_counter *counter,
						 struct pt_regs *interrupted, u64 weight, u64 now)
{
	struct pmutap_event *event = counter->event;
	struct pmutap_bpf *bpf = program_of(event);
	struct pt_regs *regs = interrupted;
	enum pmutap_outcome outcome;

	if (!pmutap_may_see(event, current) || !pmutap_in_cgroup(event, current))
		return PMUTAP_FILTERED_TASK;

	/*
	 * A period of user mode whose interrupt came late belongs where the task entered the
	 * kernel.  So does the wall clock's time in a kernel that it may not show.
	 */
	if (event->attr.exclude_kernel && !user_mode(regs)) {
		regs = pmutap_user_regs(current);
		if (!regs || !user_mode(regs) || instruction_pointer(regs) >= TASK_SIZE_MAX)
			return PMUTAP_FILTERED_MODE;
	}

	outcome = bpf ? pmutap_bpf_verdict(counter, regs, now, weight, bpf, interrupted) : PMUTAP_DELIVERED;
	if (outcome != PMUTAP_DELIVERED)
		return outcome;

	if (event->thread_state || regs != interrupted || counter->meter.detail ||
	    event->encoder.sample_type & PERF_SAMPLE_READ)
		return write_with_extras(counter, regs, weight, now);
	return __pmutap_sample_write(&event->encoder, &counter->tally, regs, weight, now, NULL);
}

/* Overflows are signalled, and count against REFRESH, with or without a ring. */
static noinline void announce_outcome(struct pmutap_counter *counter, enum pmutap_outcome outcome)
{
	int band = POLL_IN;

	if (outcome > PMUTAP_LOST_NO_RING && outcome != HANDED_OVER)
		return;
	if (counter->overflows_left && !--counter->overflows_left) {
		band = POLL_HUP;
		pmutap_counter_spend(counter);
	}
	pmutap_output_signal(&counter->event->encoder.output, band);
}

static __always_inline void take(struct pmutap_counter *counter, struct pt_regs *regs, u64 now)
{
	struct pmutap_event *event = counter->event;
	u64 weight = pmutap_period_end(&counter->meter, event->varies, now);
	enum pmutap_outcome outcome = filter(counter, regs);

	if (likely(outcome == PMUTAP_DELIVERED)) {
		if (unlikely(event->special || program_of(event)))
			outcome = take_special(counter, regs, weight, now);
		else
			outcome = __pmutap_sample_write(&event->encoder, &counter->tally, regs,
							weight, now, NULL);
		if (unlikely(outcome == PMUTAP_NEEDS_STACK))
			outcome = finish_stack(counter, regs, weight, now);
	} else if (outcome == PMUTAP_FILTERED_MODE && event->skids) {
		outcome = take_special(counter, regs, weight, now);
	}
	if (likely(outcome != HANDED_OVER))
		pmutap_tally_count(&counter->tally, outcome, 1);
	if (unlikely(counter->overflows_left || READ_ONCE(event->encoder.output.fasync)))
		announce_outcome(counter, outcome);
}

static u32 fingerprint(const struct pt_regs *regs)
{
	return jhash2((const u32 *)regs, PMUTAP_ARCH_REGS_SIZE / sizeof(u32), 0);
}

/* Idling counts as progress, unless the CPU should have stopped by now. */
static bool may_be_livelocked(const struct pmutap_counter *counter, struct pt_regs *regs)
{
	/* It counts user mode only, so the task has been there since the last sample. */
	if (counter->event->skids && !user_mode(regs))
		return false;
	return -counter->meter.left > (s64)counter->meter.period / 2 &&
	       (!is_idle_task(current) || need_resched());
}

/*
 * Entering and leaving an interrupt cannot be timed from inside it, and under a
 * hypervisor can cost more than a period.  But when two overdue samples in a row
 * find the very same registers, all the time between them went on that.
 */
static void take_probe(struct pmutap_counter *counter, struct pt_regs *regs, u64 now)
{
	counter->probing = false;
	if (may_be_livelocked(counter, regs) && fingerprint(regs) == counter->cost.fingerprint)
		counter->cost.hidden = min_t(u64, now - counter->period.checked_at, MAX_COST);
	take(counter, regs, now);
}

static void take_and_pay(struct pmutap_counter *counter, struct pt_regs *regs, u64 began)
{
	const struct pmutap_source *source = counter->meter.config->source;
	u64 now, pause;
	u32 cost;

	counter->probing = may_be_livelocked(counter, regs);
	if (counter->probing)
		counter->cost.fingerprint = fingerprint(regs);
	take(counter, regs, began);

	now = local_clock();
	cost = min_t(u64, now - began + counter->cost.hidden, MAX_COST);
	counter->cost.hidden = 0;
	if (source->interrupt_cost)
		cost += source->interrupt_cost();
	/* The lesser of two, since a hypervisor can take the CPU away in the middle of one. */
	pause = pmutap_budget_pay(counter->budget, counter->event->options.budget,
				  min_t(u32, cost, counter->cost.last ?: FIRST_COST_LIMIT), now);
	counter->cost.last = cost;
	pmutap_throttle(counter, counter->spent ? 0 : pause, now);
}

static noinline void take_slowly(struct pmutap_counter *counter, struct pt_regs *regs, u64 now)
{
	counter->budget->unpaid = max(counter->budget->unpaid, -1);
	if (counter->throttled)
		pmutap_unthrottle(counter, now);
	else if (counter->probing)
		take_probe(counter, regs, now);
	else
		take_and_pay(counter, regs, now);
}

static noinline void overflow_generally(struct pmutap_meter *meter, struct pt_regs *regs, u64 now)
{
	struct pmutap_counter *counter = container_of(meter, struct pmutap_counter, meter);

	pmutap_assert_context_owner(counter->ctx);
	pmutap_assert_ring_writer(counter->event);
	if (unlikely(--counter->budget->unpaid < 0 || counter->throttled || counter->probing))
		take_slowly(counter, regs, now);
	else
		take(counter, regs, now);
}

/* Whether nothing about a plain event's overflow is unusual, and its sample fits in @ring. */
static __always_inline bool is_routine(const struct pmutap_counter *counter, struct pt_regs *regs,
				       const struct pmutap_ring *ring)
{
	pmutap_assert_context_owner(counter->ctx);
	pmutap_assert_ring_writer(counter->event);
	if (counter->overflows_left || counter->throttled || counter->probing)
		return false;
	return counter->budget->unpaid > 0 && counter->meter.left + (s64)counter->meter.weight > 0 &&
	       user_mode(regs) && !READ_ONCE(counter->event->encoder.output.fasync) && ring &&
	       pmutap_ring_fits_quietly(ring, PMUTAP_MAX_PLAIN_SAMPLE);
}

/* A program cannot write to the ring, so the room that was found before it ran is still there. */
static __always_inline void take_routinely(struct pmutap_counter *counter, struct pt_regs *regs, u64 now,
					   struct pmutap_ring *ring, struct pmutap_bpf *bpf)
{
	enum pmutap_outcome outcome = PMUTAP_DELIVERED;
	struct pmutap_event *event = counter->event;
	u64 weight = counter->meter.weight;

	counter->meter.left += weight;
	counter->budget->unpaid--;
	counter->tally.hits_user++;
	if (bpf)
		outcome = pmutap_bpf_verdict(counter, regs, now, weight, bpf, regs);
	pmutap_tally_count(&counter->tally, outcome, 1);
	if (outcome == PMUTAP_DELIVERED)
		pmutap_sample_write_plain(&event->encoder, ring, &counter->tally, regs, weight, now);
}

static noinline void overflow_less_plainly(struct pmutap_meter *meter, struct pt_regs *regs, u64 now)
{
	struct pmutap_counter *counter = container_of(meter, struct pmutap_counter, meter);
	struct pmutap_ring *ring = pmutap_output_ring(&counter->event->encoder.output);
	struct pmutap_bpf *bpf = program_of(counter->event);

	if (bpf && is_routine(counter, regs, ring))
		take_routinely(counter, regs, now, ring, bpf);
	else
		overflow_generally(meter, regs, now);
}

/* With only one call, and that not on its usual path, this saves no registers. */
static void overflow_plainly(struct pmutap_meter *meter, struct pt_regs *regs, u64 now)
{
	struct pmutap_counter *counter = container_of(meter, struct pmutap_counter, meter);
	struct pmutap_ring *ring = pmutap_output_ring(&counter->event->encoder.output);

	if (likely(!rcu_access_pointer(counter->event->bpf) && is_routine(counter, regs, ring)))
		take_routinely(counter, regs, now, ring, NULL);
	else
		overflow_less_plainly(meter, regs, now);
}

pmutap_expire_fn *pmutap_overflow_for(const struct pmutap_event *event)
{
	if (event->varies || event->special || event->drop_user || !pmutap_encoder_is_plain(&event->encoder))
		return overflow_generally;
	return overflow_plainly;
}

int pmutap_overflow_init(void)
{
	read_values = __alloc_percpu(PMUTAP_MAX_VALUES * sizeof(u64), sizeof(u64));
	return read_values ? 0 : -ENOMEM;
}

void pmutap_overflow_exit(void)
{
	free_percpu(read_values);
}
