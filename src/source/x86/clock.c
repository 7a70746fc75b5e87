// SPDX-License-Identifier: GPL-2.0-only
/*
 * nmi-clock is cpu-clock, but interrupted by an NMI from another CPU (see pacer.c), so
 * that it sees code that runs with interrupts off.
 *
 * A period can end when no sample can be taken: while the pacers leave the CPU idle, or
 * when the NMI interrupts the CPU's owner.  Only the time is noted then.  The owner
 * later counts every period that had ended by that time as skipped, for that cause.
 */
#include <linux/sched/clock.h>

#include "bounds.h"
#include "compat/isolation.h"
#include "cpu/owner.h"
#include "source/source.h"
#include "source/x86/nmi.h"
#include "source/x86/pacer.h"

/* In config->aux. */
#define CHOSE_PACERS	BIT(0)
#define ANY_CPU		BIT(1)

/**
 * struct clock_cpu - the NMI clock on one CPU
 * @meters: the running ones that want NMIs; each has its start in @deadline
 * @next: the deadline that was last posted, if there are any
 * @period: the period, likewise
 * @next_period: likewise
 * @busy_until: when an NMI last found the CPU owned; that NMI writes it
 */
struct clock_cpu {
	struct hlist_head meters;
	u64 next;
	u64 period;
	u64 next_period;
	u64 busy_until;
};

static DEFINE_PER_CPU(struct clock_cpu, clock_cpus);

/* The sources' operations are serialised. */
static unsigned int nr_clock_events;

static void clock_update(struct pmutap_meter *meter, u64 now)
{
	if (now > meter->prev) {
		pmutap_meter_advance(meter, now - meter->prev);
		meter->prev = now;
	}
}

/* Skips the periods that had ended before the last @since nanoseconds of its count. */
static void skip_older(struct pmutap_meter *meter, s64 since, enum pmutap_outcome cause)
{
	if (meter->left + since > 0)
		return;

	meter->left += since;
	meter->skip(meter, cause);
	meter->left -= since;
}

/* Skips the periods that had ended by @when, if the meter was running then. */
static void skip_until(struct pmutap_meter *meter, u64 when, enum pmutap_outcome cause)
{
	if (when > meter->deadline)
		skip_older(meter, meter->prev - min(when, meter->prev), cause);
}

static void settle_meter(struct clock_cpu *cpu, struct pmutap_meter *meter, u64 now)
{
	u64 busy, slept;

	clock_update(meter, now);
	if (meter->left > 0)
		return;

	busy = READ_ONCE(cpu->busy_until);
	/* A task's meter starts a moment before the idle task has left. */
	slept = meter->task ? 0 : pmutap_pacer_slept_until();
	if (busy < slept)
		skip_until(meter, busy, PMUTAP_SKIPPED_BUSY);
	skip_until(meter, slept, PMUTAP_SKIPPED_IDLE);
	skip_until(meter, busy, PMUTAP_SKIPPED_BUSY);
}

static void forget_needs(struct clock_cpu *cpu)
{
	cpu->next = PMUTAP_NEVER;
	cpu->period = PMUTAP_NEVER;
}

static void add_needs(struct clock_cpu *cpu, const struct pmutap_meter *meter)
{
	/* Beside another meter there is no telling, and one with jitter can halve its period. */
	cpu->next_period = cpu->period != PMUTAP_NEVER ? 0 :
			   meter->weight == meter->period ? meter->period : meter->period / 2;
	cpu->next = min(cpu->next, meter->prev + max_t(s64, meter->left, 0));
	cpu->period = min(cpu->period, meter->period);
}

static unsigned int clock_nmi(struct pt_regs *regs, u64 now)
{
	struct clock_cpu *cpu = this_cpu_ptr(&clock_cpus);
	struct pmutap_meter *meter;

	if (!pmutap_pacer_is_calling())
		return 0;

	if (pmutap_cpu_try_own()) {
		forget_needs(cpu);
		hlist_for_each_entry(meter, &cpu->meters, node) {
			settle_meter(cpu, meter, now);
			if (meter->left <= 0)
				meter->expire(meter, regs, now);
			add_needs(cpu, meter);
			if (meter->node.next)
				now = local_clock();
		}
		pmutap_pacer_post(cpu->next, cpu->period, cpu->next_period);
		pmutap_cpu_disown();
	} else {
		WRITE_ONCE(cpu->busy_until, now);
	}
	pmutap_pacer_acknowledge();
	return 1;
}

/* A CPU that was freed from the tick is disturbed only by an event that asks to. */
static bool wants_nmis(const struct pmutap_meter *meter)
{
	return meter->config->sampling &&
	       (housekeeping_cpu(smp_processor_id(), HK_TYPE_TICK) || meter->config->aux & ANY_CPU);
}

static int clock_start(struct pmutap_meter *meter, u64 now)
{
	struct clock_cpu *cpu = this_cpu_ptr(&clock_cpus);

	pmutap_assert_owner();
	meter->prev = now;
	meter->deadline = now;
	if (!wants_nmis(meter))
		return 0;

	if (hlist_empty(&cpu->meters))
		forget_needs(cpu);
	hlist_add_head(&meter->node, &cpu->meters);
	add_needs(cpu, meter);
	pmutap_pacer_note_change(now);
	pmutap_pacer_post(cpu->next, cpu->period, cpu->next_period);
	pmutap_pacer_summon();
	return 0;
}

static void clock_stop(struct pmutap_meter *meter, u64 now)
{
	struct clock_cpu *cpu = this_cpu_ptr(&clock_cpus);

	pmutap_assert_owner();
	if (!wants_nmis(meter)) {
		clock_update(meter, now);
		skip_until(meter, now, PMUTAP_SKIPPED_IDLE);
		return;
	}

	settle_meter(cpu, meter, now);
	/*
	 * The newest period may still get its sample when the meter next runs.  Older ones
	 * may have ended in earlier runs, each too short for an NMI to arrive.
	 */
	skip_older(meter, meter->period, PMUTAP_SKIPPED_LATE);

	/* If others remain, a deadline that is now too early costs one idle NMI. */
	hlist_del(&meter->node);
	pmutap_pacer_note_change(now);
	if (hlist_empty(&cpu->meters))
		pmutap_pacer_post(PMUTAP_NEVER, PMUTAP_NEVER, 0);
}

static int clock_open(struct pmutap_request *req, struct pmutap_config *config)
{
	int err;

	if (req->attr.type != PERF_TYPE_SOFTWARE || req->attr.config != PERF_COUNT_SW_CPU_CLOCK ||
	    req->options.clock != PMUTAP_CLOCK_NMI)
		return -ENOENT;

	err = pmutap_pacer_get(req);
	if (err)
		return err;
	err = pmutap_nmi_get(PMUTAP_NMI_CLOCK, clock_nmi, PMUTAP_NMI_LATENCY);
	if (err) {
		pmutap_pacer_put(req->pacers);
		return err;
	}

	nr_clock_events++;
	config->aux = (req->pacers ? CHOSE_PACERS : 0) |
		      (req->options.flags & PMUTAP_F_NOHZ_FULL ? ANY_CPU : 0);
	config->min_period = PMUTAP_MIN_NMI_NS;
	return 0;
}

static void clock_close(const struct pmutap_config *config)
{
	pmutap_pacer_put(config->aux & CHOSE_PACERS);
	if (!--nr_clock_events)
		pmutap_nmi_put(PMUTAP_NMI_CLOCK);
}

static int clock_init(void)
{
	pmutap_pacer_init();
	return 0;
}

static void clock_exit(void)
{
	pmutap_pacer_exit();
	pmutap_nmi_exit();
}

const struct pmutap_source pmutap_nmi_clock_source = {
	.nanoseconds	= true,
	.init		= clock_init,
	.exit		= clock_exit,
	.open		= clock_open,
	.close		= clock_close,
	.cpu_up		= pmutap_pacer_cpu_up,
	.cpu_down	= pmutap_pacer_cpu_down,
	.start		= clock_start,
	.stop		= clock_stop,
	.update		= clock_update,
};
