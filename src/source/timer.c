// SPDX-License-Identifier: GPL-2.0-only
/*
 * cpu-clock and task-clock, and the on-CPU half of the wall clock.  Each CPU has
 * one pinned timer, set to the earliest deadline of the meters that run there.
 * A deadline moves on by exactly one period, however late its timer was.
 */
#include <linux/math64.h>
#include <linux/sched/clock.h>
#include <asm/irq_regs.h>

#include "bounds.h"
#include "compat/hrtimer.h"
#include "cpu/monotonic.h"
#include "cpu/owner.h"
#include "source/source.h"

/* config->aux: deadlines are multiples of the period, so that all CPUs share them. */
#define ON_GRID	1

/* Nanoseconds for the hrtimer core to run a timer and set the next, and for us to pass a meter. */
#define HRTIMER_COST	800
#define METER_COST	10

struct timer_cpu {
	struct hrtimer timer;
	struct hlist_head meters;	/* for the CPU's owner only */
	unsigned int nr_meters;
};

static DEFINE_PER_CPU(struct timer_cpu, timer_cpus);
static unsigned int nr_timer_events;

static enum hrtimer_restart timer_fire(struct hrtimer *timer)
{
	struct timer_cpu *cpu = container_of(timer, struct timer_cpu, timer);
	struct pt_regs *regs = get_irq_regs();
	u64 now, reached, next = U64_MAX;
	struct pmutap_meter *meter;

	pmutap_cpu_own();
	now = local_clock();
	reached = max_t(u64, pmutap_monotonic_at(now), hrtimer_get_expires(timer));
	hlist_for_each_entry(meter, &cpu->meters, node) {
		if (meter->deadline <= reached) {
			meter->left = meter->deadline - reached;
			if (likely(regs))
				meter->expire(meter, regs, now);
			else
				meter->skip(meter, PMUTAP_SKIPPED_BUSY);
			meter->deadline = reached + meter->left;
			if (meter->node.next)
				now = local_clock();
		}
		next = min(next, meter->deadline);
	}
	pmutap_cpu_disown();

	if (next == U64_MAX)
		return HRTIMER_NORESTART;
	hrtimer_set_expires(timer, next);
	return HRTIMER_RESTART;
}

static int timer_start(struct pmutap_meter *meter, u64 now)
{
	struct timer_cpu *cpu = this_cpu_ptr(&timer_cpus);

	pmutap_assert_owner();
	meter->prev = now;
	if (!meter->period)
		return 0;

	now = pmutap_monotonic_at(now);
	if (meter->config->aux == ON_GRID)
		meter->left = meter->period - now % meter->period;
	meter->deadline = now + meter->left;
	hlist_add_head(&meter->node, &cpu->meters);
	cpu->nr_meters++;

	if (!hrtimer_is_queued(&cpu->timer) || meter->deadline < hrtimer_get_expires(&cpu->timer))
		hrtimer_start(&cpu->timer, meter->deadline, HRTIMER_MODE_ABS_PINNED_HARD);
	return 0;
}

static void timer_update(struct pmutap_meter *meter, u64 now)
{
	WRITE_ONCE(meter->count, meter->count + now - meter->prev);
	meter->prev = now;
}

/* The timer stays set: firing once for nothing is cheaper than reprogramming at each switch. */
static void timer_stop(struct pmutap_meter *meter, u64 now)
{
	pmutap_assert_owner();
	timer_update(meter, now);
	if (!meter->period)
		return;

	meter->left = meter->deadline - pmutap_monotonic_at(now);
	hlist_del(&meter->node);
	this_cpu_ptr(&timer_cpus)->nr_meters--;
}

static u32 timer_interrupt_cost(void)
{
	return HRTIMER_COST + this_cpu_ptr(&timer_cpus)->nr_meters * METER_COST;
}

static void timer_cpu_down(void)
{
	hrtimer_try_to_cancel(&this_cpu_ptr(&timer_cpus)->timer);
}

static int timer_open(struct pmutap_request *req, struct pmutap_config *config)
{
	const struct pmutap_attr *attr = &req->attr;

	if (attr->type != PERF_TYPE_SOFTWARE ||
	    (attr->config != PERF_COUNT_SW_CPU_CLOCK && attr->config != PERF_COUNT_SW_TASK_CLOCK))
		return -ENOENT;
	if (req->options.clock == PMUTAP_CLOCK_NMI)
		return pmutap_refuse(req, -EOPNOTSUPP,
				     "nmi-clock exists only on x86-64; use cycles or cpu-clock");

	config->min_period = req->options.clock == PMUTAP_CLOCK_WALL ? PMUTAP_MIN_WALL_NS :
								       PMUTAP_MIN_TIMER_NS;
	if (config->cpu_wide && !(req->options.flags & PMUTAP_F_JITTER))
		config->aux = ON_GRID;
	nr_timer_events++;
	return 0;
}

static void timer_close(const struct pmutap_config *config)
{
	unsigned int cpu;

	if (--nr_timer_events)
		return;
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu(timer_cpus, cpu).timer);
}

static int timer_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_setup(&per_cpu(timer_cpus, cpu).timer, timer_fire, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
	return 0;
}

const struct pmutap_source pmutap_timer_source = {
	.nanoseconds	= true,
	.init		= timer_init,
	.open		= timer_open,
	.close		= timer_close,
	.cpu_down	= timer_cpu_down,
	.start		= timer_start,
	.stop		= timer_stop,
	.update		= timer_update,
	.interrupt_cost	= timer_interrupt_cost,
};
