// SPDX-License-Identifier: GPL-2.0-only
/*
 * Meters on a CPU's general counters.
 *
 * A counter is loaded with minus the distance to its next overflow, so it has
 * overflowed exactly when its top bit is clear.  The status register cannot be
 * trusted to say so: older parts lack it, and perf's handler, which Intel PT
 * keeps awake, clears it.  Counters that only count overflow too, which is how
 * their totals outgrow the register.
 */

#include <asm/apicdef.h>

#include "compat/irq_work.h"
#include "cpu/owner.h"
#include "source/x86/counters.h"
#include "source/x86/events.h"
#include "source/x86/nmi.h"
#include "source/x86/regs.h"

#define MAX_BACKOFF	16U

/**
 * struct bank - the counters of one CPU; only its owner may use them, except where noted
 * @pmu: what they are like
 * @usable: those that we hold; any CPU may read this
 * @running: those with a meter; an NMI may read this
 * @deferred: those whose overflow found the CPU owned; set by that NMI
 * @backoff: how many overflows in a row were deferred.  Skips are not throttled,
 *	so each doubles the least distance, until an NMI gets past the owner.
 * @serving: a lone counter has been read for a sample, and may be counting that
 * @global: the global enable register, without @usable
 * @meters: by counter
 * @catch_up: serves what an NMI could not
 */
struct bank {
	const struct pmutap_x86_pmu *pmu;
	u8 usable;
	unsigned long running;
	atomic_t deferred;
	unsigned int backoff;
	bool serving;
	u64 global;
	struct pmutap_meter *meters[PMUTAP_X86_MAX_COUNTERS];
	struct irq_work catch_up;
};

static DEFINE_PER_CPU(struct bank, banks);

static bool has_overflowed(const struct pmutap_x86_pmu *pmu, u64 raw)
{
	return !(raw & BIT_ULL(pmu->width - 1));
}

static __always_inline void load(const struct bank *bank, struct pmutap_meter *meter)
{
	const struct pmutap_x86_pmu *pmu = bank->pmu;
	s64 distance = clamp_t(s64, meter->left, pmu->min_distance << bank->backoff, pmu->max_distance);

	if (pmutap_x86_is_instructions(meter->config->code))
		distance = max_t(s64, distance, pmu->min_instructions) & -(s64)pmu->instruction_grain;

	meter->prev = -distance & pmu->mask;
	pmutap_x86_write(pmutap_x86_load_msr(pmu, meter->slot), meter->prev);
}

/* Returns whether the counter has overflowed. */
static __always_inline bool update(const struct pmutap_x86_pmu *pmu, struct pmutap_meter *meter)
{
	u64 raw = pmutap_x86_read_counter(meter->slot);

	pmutap_meter_advance(meter, (raw - meter->prev) & pmu->mask);
	meter->prev = raw;
	return has_overflowed(pmu, raw);
}

#define for_each_slot(slot, mask) \
	for (unsigned long __rest = (mask), slot; __rest && (slot = __ffs(__rest), true); \
	     __rest &= __rest - 1)

/* This touches no meter, so it needs no ownership. */
static __always_inline unsigned long find_overflows(const struct bank *bank)
{
	unsigned long running = READ_ONCE(bank->running), found = 0;

	for_each_slot(slot, running)
		if (has_overflowed(bank->pmu, pmutap_x86_read_counter(slot)))
			found |= BIT(slot);
	return found;
}

static __always_inline void acknowledge(const struct bank *bank, unsigned long counters)
{
	if (counters && bank->pmu->layout.global_enable)
		pmutap_x86_write(bank->pmu->layout.global_ack, counters);
}

static void enable_only(const struct bank *bank, unsigned long counters)
{
	if (bank->pmu->layout.global_enable)
		pmutap_x86_write(bank->pmu->layout.global_enable, bank->global | counters);
}

static __always_inline void unmask(void)
{
	pmutap_x86_write_lvtpc(APIC_DM_NMI);
}

static __always_inline void unmask_at(const struct bank *bank, enum pmutap_x86_unmask moment)
{
	if (bank->pmu->unmask == moment)
		unmask();
}

static __always_inline void unmask_last(struct bank *bank)
{
	if (bank->pmu->unmask != PMUTAP_UNMASK_LAST)
		return;
	unmask();
	/* One that overflowed behind the mask may never interrupt. */
	if (unlikely(find_overflows(bank)))
		irq_work_queue(&bank->catch_up);
}

/*
 * Ends periods and reloads counters, which stand still meanwhile where they can, so as not to
 * count each other's samples.  With @regs, an NMI takes the samples that are its own.  Returns
 * the number of overflows.
 */
static unsigned int serve(struct bank *bank, struct pt_regs *regs)
{
	unsigned long overflows = 0;
	unsigned int deferred;

	enable_only(bank, 0);
	for_each_slot(slot, bank->running)
		if (update(bank->pmu, bank->meters[slot]))
			overflows |= BIT(slot);
	if (regs && overflows)
		bank->backoff = 0;

	deferred = atomic_xchg(&bank->deferred, 0);
	acknowledge(bank, overflows);
	for_each_slot(slot, overflows) {
		struct pmutap_meter *meter = bank->meters[slot];

		if (meter->left <= 0) {
			if (regs && !(deferred & BIT(slot)))
				meter->expire(meter, regs, local_clock());
			else
				meter->skip(meter, PMUTAP_SKIPPED_BUSY);
		}
		load(bank, meter);
	}
	if (regs)
		unmask_at(bank, PMUTAP_UNMASK_BEFORE_RESTART);
	enable_only(bank, bank->usable);
	return hweight8(overflows);
}

static __always_inline bool is_alone(const struct bank *bank)
{
	return is_power_of_2(bank->running) && !atomic_read(&bank->deferred);
}

/*
 * A lone counter is loaded last, so what its own sample costs is neither counted nor part of a
 * period.  It is stopped only where the vendor demands that for a write.
 */
static __always_inline unsigned int serve_alone(struct bank *bank, struct pt_regs *regs, u64 now)
{
	struct pmutap_meter *meter = bank->meters[__ffs(bank->running)];
	const struct pmutap_x86_pmu *pmu = bank->pmu;
	bool overflowed;

	if (pmu->stop_to_load)
		enable_only(bank, 0);
	overflowed = update(pmu, meter);
	if (likely(overflowed)) {
		bank->backoff = 0;
		acknowledge(bank, bank->running);
		bank->serving = true;
		if (likely(meter->left <= 0))
			meter->expire(meter, regs, now);
		bank->serving = false;
		load(bank, meter);
	}
	unmask_at(bank, PMUTAP_UNMASK_BEFORE_RESTART);
	if (pmu->stop_to_load)
		enable_only(bank, bank->usable);
	return overflowed;
}

static noinline unsigned int defer_nmi(struct bank *bank)
{
	unsigned long overflows = find_overflows(bank);

	atomic_or(overflows, &bank->deferred);
	acknowledge(bank, overflows);
	unmask();
	/* Even if there were none: one may have come since, behind the mask. */
	irq_work_queue(&bank->catch_up);
	return hweight8(overflows);
}

/* Even an NMI that finds no overflow may be a late one of ours, and have masked LVTPC. */
unsigned int pmutap_x86_overflow(struct pt_regs *regs, u64 now)
{
	struct bank *bank = this_cpu_ptr(&banks);
	unsigned int overflows;

	if (!READ_ONCE(bank->usable))
		return 0;
	if (!pmutap_cpu_try_own())
		return defer_nmi(bank);

	unmask_at(bank, PMUTAP_UNMASK_FIRST);
	overflows = likely(is_alone(bank)) ? serve_alone(bank, regs, now) : serve(bank, regs);
	unmask_last(bank);
	pmutap_cpu_disown();
	return overflows;
}

static void catch_up(struct irq_work *work)
{
	struct bank *bank = container_of(work, struct bank, catch_up);

	pmutap_cpu_own();
	if (find_overflows(bank)) {
		/* Any of them may yet overflow before they stand still. */
		pmutap_nmi_expect(PMUTAP_NMI_COUNTERS, hweight8(bank->running));
		serve(bank, NULL);
		bank->backoff = min(bank->backoff + 1, MAX_BACKOFF);
	} else {
		/* The owner reloaded or stopped the counter first. */
		atomic_set(&bank->deferred, 0);
	}
	pmutap_cpu_disown();
}

/* From the top, because the events that have no choice need the lower counters. */
static int pick_counter(const struct bank *bank, const struct pmutap_config *config,
			unsigned long taken)
{
	u8 able = pmutap_x86_counters_for(bank->pmu, config) & READ_ONCE(bank->usable);

	if (!able)
		return -ENODEV;
	return able & ~taken ? __fls(able & ~taken) : -EAGAIN;
}

int pmutap_x86_start(struct pmutap_meter *meter, u64 now)
{
	struct bank *bank = this_cpu_ptr(&banks);
	int slot = pick_counter(bank, meter->config, bank->running);

	pmutap_assert_owner();
	if (slot < 0)
		return slot;

	meter->slot = slot;
	bank->meters[slot] = meter;
	load(bank, meter);
	WRITE_ONCE(bank->running, bank->running | BIT(slot));
	pmutap_x86_write(pmutap_x86_select_msr(bank->pmu, slot), meter->config->code |
			 ARCH_PERFMON_EVENTSEL_INT | ARCH_PERFMON_EVENTSEL_ENABLE);
	return 0;
}

void pmutap_x86_stop(struct pmutap_meter *meter, u64 now)
{
	struct bank *bank = this_cpu_ptr(&banks);
	unsigned long bit = BIT(meter->slot);

	pmutap_assert_owner();
	pmutap_x86_write(pmutap_x86_select_msr(bank->pmu, meter->slot), meter->config->code);
	if (unlikely(update(bank->pmu, meter))) {
		/* Its NMI may come after it has left @running, and find nothing. */
		pmutap_nmi_expect(PMUTAP_NMI_COUNTERS, 1);
		acknowledge(bank, bit);
	}
	WRITE_ONCE(bank->running, bank->running & ~bit);

	if (unlikely(atomic_read(&bank->deferred) & bit))
		atomic_andnot(bit, &bank->deferred);
	if (unlikely(meter->left <= 0))
		meter->skip(meter, PMUTAP_SKIPPED_BUSY);
}

void pmutap_x86_update(struct pmutap_meter *meter, u64 now)
{
	const struct bank *bank = this_cpu_ptr(&banks);

	if (!bank->serving)
		update(bank->pmu, meter);
}

static bool fits_on(const struct pmutap_config *const *configs, unsigned int nr, unsigned int cpu)
{
	unsigned long taken = 0;
	unsigned int i;

	for (i = 0; i < nr; i++) {
		int slot = pick_counter(per_cpu_ptr(&banks, cpu), configs[i], taken);

		if (slot < 0)
			return false;
		taken |= BIT(slot);
	}
	return true;
}

/* An offline CPU is taken to be like some other. */
bool pmutap_x86_fits(const struct pmutap_config *const *configs, unsigned int nr, int cpu)
{
	if (cpu >= 0 && cpu_online(cpu))
		return fits_on(configs, nr, cpu);

	for_each_online_cpu(cpu)
		if (fits_on(configs, nr, cpu))
			return true;
	return false;
}

void pmutap_x86_set_counters(u8 counters, u64 global)
{
	struct bank *bank = this_cpu_ptr(&banks);

	pmutap_assert_owner();
	WARN_ON_ONCE(bank->running);
	bank->backoff = 0;
	bank->global = global & ~(u64)counters;
	WRITE_ONCE(bank->usable, counters);
	if (counters) {
		acknowledge(bank, counters);
		enable_only(bank, counters);
		unmask();
	}
}

u8 pmutap_x86_usable_counters(unsigned int cpu)
{
	return READ_ONCE(per_cpu(banks, cpu).usable);
}

void pmutap_x86_counters_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct bank *bank = per_cpu_ptr(&banks, cpu);

		bank->pmu = per_cpu_ptr(&pmutap_x86_pmus, cpu);
		bank->catch_up = IRQ_WORK_INIT_HARD(catch_up);
	}
}

void pmutap_x86_counters_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(banks, cpu).catch_up);
	/* That returns a moment before the work's interrupt does. */
	synchronize_rcu();
}
