// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each CPU posts its next deadline.  A pacer polls the CPUs assigned to it, its
 * targets, from a timer, and sends an NMI to those whose deadline has passed.  It
 * cannot sample itself, and stalls while its own interrupts are off.  So every target
 * has two pacers, of which at most one is the target itself.
 *
 * Deadlines move at every context switch, far too often to reprogram another CPU's
 * timer.  So polls come at random, never more than half a period apart.  Only while no
 * target's meters have started or stopped for some periods does a pacer sleep until
 * the next deadline.  Even then it adds a random delay, or two pacers with one deadline
 * would only ever sample each other while pacing.  A meter carries each delay over into
 * its next period, so the rate is exact.
 */
#include <linux/cpumask.h>
#include <linux/prandom.h>
#include <linux/random.h>
#include <linux/sched/clock.h>

#include "compat/hrtimer.h"
#include "compat/isolation.h"
#include "compat/sched.h"
#include "compat/smp.h"
#include "source/source.h"
#include "source/x86/nmi.h"
#include "source/x86/pacer.h"

#define MIN_PACERS	2
#define CPUS_PER_PACER	8
/* Longer periods are paced as this one, which bounds a sample's delay. */
#define SLOWEST_PACE	(8 * NSEC_PER_MSEC)
/* A pacer slows down, or stops, once it has seen no need for so many polls. */
#define PATIENT_POLLS	32
/* Periods without a start or a stop, after which a target's deadlines are worth aiming at. */
#define STEADY_PERIODS	8

/**
 * struct target - what a CPU and its pacers tell each other
 * @deadline: see pmutap_pacer_post(); written by the target
 * @pace: the period that it posted, or SLOWEST_PACE; likewise
 * @next_period: how soon after @deadline the next can be; likewise
 * @changed_at: when one of its meters last started or stopped; likewise
 * @slept_until: see pmutap_pacer_slept_until(); written by the pacers
 * @outstanding: an NMI was sent and has not arrived
 * @pacers: CPU numbers, or -1; written under election_lock
 */
struct target {
	u64 deadline;
	u64 pace;
	u64 next_period;
	u64 changed_at;
	u64 slept_until;
	atomic_t outstanding;
	int pacers[2] ____cacheline_aligned;
};

/**
 * struct pacer - a CPU in its other role
 * @pace: the period that its polls suit, or PMUTAP_NEVER if it makes none.
 *	Anyone may lower it and then kick; only the pacer raises it.
 * @aiming: it may sleep until a deadline, so a meter that starts has to kick it
 * @elected: written under election_lock
 * @kicked: bit 0 guards @kick while that is in flight
 * @kick: has it restart @timer
 * @timer: from here on, the pacer's own, with interrupts off
 * @needed: the quickest pace that a target posted in the last @polls
 * @polls: since @pace was last reviewed
 * @random: spaces the polls
 */
struct pacer {
	u64 pace;
	bool aiming;
	bool elected;
	unsigned long kicked;
	call_single_data_t kick;
	struct hrtimer timer ____cacheline_aligned;
	u64 needed;
	unsigned int polls;
	struct rnd_state random;
};

static DEFINE_PER_CPU_ALIGNED(struct target, targets);
static DEFINE_PER_CPU_ALIGNED(struct pacer, pacers);

/* Guards what follows. */
static DEFINE_RAW_SPINLOCK(election_lock);
static struct cpumask cpus_up, cpus_chosen, cpus_elected;
static unsigned int nr_paced, nr_choosers;

/* The idle task may be serving an interrupt, and that is work worth seeing. */
static bool is_asleep(unsigned int cpu)
{
	bool idle;

	rcu_read_lock();
	idle = is_idle_task(pmutap_cpu_current(cpu));
	rcu_read_unlock();
	return idle && !(pmutap_cpu_preempt_count(cpu) & (HARDIRQ_MASK | SOFTIRQ_OFFSET));
}

/*
 * Returns how long it will be, at least, until the target needs another visit.
 *
 * A CPU withdraws its deadline long before it goes offline, and cannot finish
 * going while we have interrupts off.
 */
static s64 visit_target(unsigned int cpu, struct target *target)
{
	u64 deadline = READ_ONCE(target->deadline), next_period = READ_ONCE(target->next_period);
	u64 now;

	if (deadline == PMUTAP_NEVER)
		return S64_MAX;
	now = cpu_clock(cpu);
	if (now < deadline)
		return deadline - now;

	if (is_asleep(cpu)) {
		WRITE_ONCE(target->slept_until, now);
		return 0;
	}
	if (atomic_xchg(&target->outstanding, 1))
		return 0;
	pmutap_nmi_send(cpu);
	return deadline + next_period - now;
}

/**
 * struct round - what one poll has learnt of the pacer's targets
 * @pace: the quickest that one asks for
 * @changed_at: the latest of theirs
 * @wait: nanoseconds for which none needs a visit, unless one of its meters starts
 */
struct round {
	u64 pace;
	u64 changed_at;
	s64 wait;
};

static struct round visit_targets(void)
{
	struct round round = { .pace = PMUTAP_NEVER, .wait = SLOWEST_PACE };
	int cpu, self = smp_processor_id();

	for_each_cpu(cpu, &cpus_up) {
		struct target *target = per_cpu_ptr(&targets, cpu);

		if (READ_ONCE(target->pacers[0]) != self && READ_ONCE(target->pacers[1]) != self)
			continue;
		round.pace = min(round.pace, READ_ONCE(target->pace));
		round.changed_at = max(round.changed_at, READ_ONCE(target->changed_at));
		round.wait = min(round.wait, visit_target(cpu, target));
	}
	return round;
}

/* Up to a third of @pace after @wait.  With none, that is at most half: jitter can halve a period. */
static u64 random_gap(struct pacer *pacer, u64 pace, u64 wait)
{
	u32 third = (u32)pace / 3;

	return (wait ?: third / 2) + reciprocal_scale(prandom_u32_state(&pacer->random), third);
}

/* How long the next poll may wait. */
static u64 aim(struct pacer *pacer, const struct round *round, u64 pace, u64 now)
{
	bool aiming = round->pace == pace && (s64)(now - round->changed_at) > STEADY_PERIODS * (s64)pace;

	if (aiming == READ_ONCE(pacer->aiming))
		return aiming && round->wait > (s64)pace / 6 ? round->wait : 0;
	/* Pairs with summon(): a meter that starts sees this and kicks, or the next poll sees it. */
	smp_store_mb(pacer->aiming, aiming);
	return 0;
}

static void review_pace(struct pacer *pacer)
{
	if (++pacer->polls < PATIENT_POLLS)
		return;

	/* Pairs with summon(): it sees us slow down, or the next visit sees its post. */
	smp_store_mb(pacer->pace, pacer->needed);
	pacer->needed = PMUTAP_NEVER;
	pacer->polls = 0;
}

static enum hrtimer_restart poll_targets(struct hrtimer *timer)
{
	struct pacer *pacer = container_of(timer, struct pacer, timer);
	u64 start = local_clock(), pace, gap, rest;
	struct round round;

	if (!READ_ONCE(pacer->elected))
		return HRTIMER_NORESTART;

	review_pace(pacer);
	round = visit_targets();
	pacer->needed = min(pacer->needed, round.pace);
	pace = READ_ONCE(pacer->pace);
	if (round.pace < pace) {
		pace = round.pace;
		WRITE_ONCE(pacer->pace, pace);
	}
	if (pace == PMUTAP_NEVER)
		return HRTIMER_NORESTART;

	gap = random_gap(pacer, pace, aim(pacer, &round, pace, start));
	/* However many targets it has, a pacer keeps most of its time for itself. */
	rest = min_t(u64, 3 * (local_clock() - start), NSEC_PER_MSEC);
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), max(gap, rest)));
	return HRTIMER_RESTART;
}

static void on_kick(void *arg)
{
	struct pacer *pacer = arg;
	u64 pace;

	/* Fully ordered: whoever found the bit set has already lowered the pace. */
	test_and_clear_bit(0, &pacer->kicked);
	pace = READ_ONCE(pacer->pace);
	if (!READ_ONCE(pacer->elected) || pace == PMUTAP_NEVER)
		return;

	pacer->polls = 0;
	WRITE_ONCE(pacer->aiming, false);
	hrtimer_start(&pacer->timer, random_gap(pacer, pace, 0), HRTIMER_MODE_REL_PINNED_HARD);
}

static void hasten(int cpu, u64 pace)
{
	struct pacer *pacer = per_cpu_ptr(&pacers, cpu);

	if (unlikely(READ_ONCE(pacer->pace) > pace))
		WRITE_ONCE(pacer->pace, pace);
	else if (likely(!READ_ONCE(pacer->aiming)))
		return;

	if (!test_and_set_bit(0, &pacer->kicked) &&
	    smp_call_function_single_async(cpu, &pacer->kick))
		clear_bit(0, &pacer->kicked);
}

static void summon(struct target *target)
{
	unsigned int i;

	/* Pairs with review_pace(), and with itself in a post that races an election. */
	smp_mb();
	for (i = 0; i < ARRAY_SIZE(target->pacers); i++) {
		int cpu = READ_ONCE(target->pacers[i]);

		if (cpu >= 0)
			hasten(cpu, READ_ONCE(target->pace));
	}
}

void pmutap_pacer_summon(void)
{
	summon(this_cpu_ptr(&targets));
}

void pmutap_pacer_note_change(u64 now)
{
	this_cpu_write(targets.changed_at, now);
}

void pmutap_pacer_post(u64 deadline, u64 period, u64 next_period)
{
	struct target *target = this_cpu_ptr(&targets);

	WRITE_ONCE(target->next_period, next_period);
	WRITE_ONCE(target->deadline, deadline);
	WRITE_ONCE(target->pace, period == PMUTAP_NEVER ? period : min_t(u64, period, SLOWEST_PACE));
}

bool pmutap_pacer_is_calling(void)
{
	return atomic_read(this_cpu_ptr(&targets.outstanding));
}

void pmutap_pacer_acknowledge(void)
{
	atomic_set(this_cpu_ptr(&targets.outstanding), 0);
}

u64 pmutap_pacer_slept_until(void)
{
	return this_cpu_read(targets.slept_until);
}

static void draft(const struct cpumask *candidates, unsigned int wanted)
{
	unsigned int cpu;

	for_each_cpu_and(cpu, candidates, &cpus_up) {
		if (cpumask_weight(&cpus_elected) >= wanted)
			break;
		__cpumask_set_cpu(cpu, &cpus_elected);
	}
}

/* Others stand in for chosen pacers that are offline; isolated CPUs do so last. */
static void choose_pacers(void)
{
	unsigned int wanted = MIN_PACERS;

	cpumask_clear(&cpus_elected);
	if (!nr_paced)
		return;

	if (nr_choosers)
		cpumask_and(&cpus_elected, &cpus_chosen, &cpus_up);
	else
		wanted = max(wanted, cpumask_weight(&cpus_up) / CPUS_PER_PACER);
	draft(housekeeping_cpumask(HK_TYPE_TIMER), wanted);
	draft(cpu_possible_mask, MIN_PACERS);
}

/* The pacer that follows @cpu, wrapping after the last; -1 if there is none. */
static int next_pacer(int cpu)
{
	unsigned int next = cpumask_next(cpu, &cpus_elected);

	if (next >= nr_cpu_ids)
		next = cpumask_first(&cpus_elected);
	return next < nr_cpu_ids ? next : -1;
}

static void hold_election(void)
{
	int cpu, first = -1, second;

	lockdep_assert_held(&election_lock);
	choose_pacers();

	for_each_possible_cpu(cpu) {
		struct pacer *pacer = per_cpu_ptr(&pacers, cpu);
		bool elected = cpumask_test_cpu(cpu, &cpus_elected);

		/* Whatever it did in an earlier term, a new pacer needs a kick. */
		if (elected && !pacer->elected)
			WRITE_ONCE(pacer->pace, PMUTAP_NEVER);
		WRITE_ONCE(pacer->elected, elected);
	}

	for_each_cpu(cpu, &cpus_up) {
		struct target *target = per_cpu_ptr(&targets, cpu);

		first = next_pacer(first);
		second = next_pacer(first);
		WRITE_ONCE(target->pacers[0], first == cpu ? -1 : first);
		WRITE_ONCE(target->pacers[1], second == cpu ? -1 : second);
		summon(target);
	}
}

static int check_choice(struct pmutap_request *req)
{
	unsigned int cpu, online = 0;

	if (cpumask_weight(&cpus_up) < MIN_PACERS)
		return pmutap_refuse(req, -EOPNOTSUPP,
				     "nmi-clock needs two online CPUs, because one interrupts the other; add a CPU or use cpu-clock");
	if (!req->pacers)
		return 0;

	for_each_cpu_and(cpu, req->pacers, &cpus_up)
		online++;
	if (online < MIN_PACERS)
		return pmutap_refuse(req, -EINVAL,
				     "a pacer cannot sample itself; name at least two online CPUs as pacers");
	if (nr_choosers && !cpumask_equal(req->pacers, &cpus_chosen))
		return pmutap_refuse(req, -EBUSY,
				     "another nmi-clock event has chosen other pacers; name the same ones, or none");
	return 0;
}

/* One that arrived after the handler had gone was never acknowledged. */
static void forget_outstanding(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		atomic_set(&per_cpu(targets, cpu).outstanding, 0);
}

int pmutap_pacer_get(struct pmutap_request *req)
{
	int err;

	raw_spin_lock_irq(&election_lock);
	err = check_choice(req);
	if (!err) {
		bool changed = !nr_paced++;

		if (changed)
			forget_outstanding();
		if (req->pacers && !nr_choosers++) {
			cpumask_copy(&cpus_chosen, req->pacers);
			changed = true;
		}
		if (changed)
			hold_election();
	}
	raw_spin_unlock_irq(&election_lock);
	return err;
}

void pmutap_pacer_put(bool chosen)
{
	raw_spin_lock_irq(&election_lock);
	nr_paced--;
	nr_choosers -= chosen;
	if (!nr_paced || (chosen && !nr_choosers))
		hold_election();
	raw_spin_unlock_irq(&election_lock);
}

static void set_cpu_up(bool up)
{
	raw_spin_lock(&election_lock);
	__assign_bit(smp_processor_id(), cpumask_bits(&cpus_up), up);
	if (nr_paced)
		hold_election();
	raw_spin_unlock(&election_lock);
}

void pmutap_pacer_cpu_up(void)
{
	/* An NMI that reaches an offline or suspended CPU is dropped. */
	pmutap_pacer_acknowledge();
	set_cpu_up(true);
}

void pmutap_pacer_cpu_down(void)
{
	set_cpu_up(false);
	hrtimer_cancel(this_cpu_ptr(&pacers.timer));
}

void pmutap_pacer_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct pacer *pacer = per_cpu_ptr(&pacers, cpu);

		per_cpu(targets, cpu) = (struct target) {
			.deadline = PMUTAP_NEVER,
			.pace = PMUTAP_NEVER,
			.pacers = { -1, -1 },
		};
		pacer->needed = PMUTAP_NEVER;
		prandom_seed_state(&pacer->random, get_random_u64());
		INIT_CSD(&pacer->kick, on_kick, pacer);
		hrtimer_setup(&pacer->timer, poll_targets, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
	}
}

/* Nobody is elected, so no new kick is sent; one that is running has interrupts off. */
void pmutap_pacer_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		while (test_bit(0, &per_cpu(pacers, cpu).kicked))
			cond_resched();
	synchronize_rcu();
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu(pacers, cpu).timer);
}
