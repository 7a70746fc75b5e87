// SPDX-License-Identifier: GPL-2.0-only
/*
 * A counter is loaded with a negative number of at most 31 bits, sign-extended.  It
 * then carries out of bit 31 and out of bit 63 at the same moment, so it does not
 * matter how wide it is or how PMCR.LP and PMCR.LC are set.  A longer period, or an
 * event that only counts, takes several such overflows.
 */
#include <linux/bitfield.h>
#include <linux/cpu_pm.h>
#include <linux/perf_event.h>
#include <asm/irq_regs.h>

#include "compat/irq_work.h"
#include "compat/rcu.h"
#include "cpu/owner.h"
#include "source/arm/counters.h"
#include "source/arm/events.h"
#include "source/arm/irq.h"
#include "source/arm/share.h"

DEFINE_PER_CPU(struct pmutap_pmuv3, pmutap_pmuv3);

#define for_each_counter(n, mask) \
	for (u32 __rest = (mask), n; __rest && (n = __fls(__rest), true); __rest &= ~BIT(n))

static __always_inline void fold(struct pmutap_meter *meter, unsigned int counter)
{
	u32 value = pmu_read_counter(counter);

	pmutap_meter_advance(meter, (u32)(value - meter->prev));
	meter->prev = value;
}

static __always_inline void load(struct pmutap_meter *meter, unsigned int counter)
{
	s64 distance = meter->left;

	if (unlikely(!distance || (u64)distance >> 31))
		distance = distance > 0 ? S32_MAX : 1;
	meter->prev = -distance;
	pmu_write_counter(counter, meter->prev);
}

static void program(struct pmutap_meter *meter, unsigned int counter)
{
	u32 bit = BIT(counter);

	pmu_write_type(counter, meter->config->code);
	load(meter, counter);
	write_sysreg(bit, pmintenset_el1);
	/* The counter must not run with its old type or value. */
	isb();
	write_sysreg(bit, pmcntenset_el0);
	pmu_set_running(true);
}

static void halt(struct pmutap_meter *meter, unsigned int counter)
{
	u32 bit = BIT(counter);

	write_sysreg(bit, pmcntenclr_el0);
	write_sysreg(bit, pmintenclr_el1);
	/* Once it has stopped, its value and its flag are final. */
	isb();
	fold(meter, counter);
	write_sysreg(bit, pmovsclr_el0);
}

static u32 usable_on(const struct pmutap_config *config, const struct pmutap_pmuv3 *pmu,
		     const struct pmutap_builtin *builtin)
{
	u32 event = config->code & ARMV8_PMU_EVTYPE_EVENT, type = config->aux & PMUV3_AUX_TYPE;
	u32 counters = pmu->present & ~builtin->off_limits;

	if ((type && type != builtin->type) || !(builtin->used || pmu->own_irq))
		return 0;
	if (event == ARMV8_PMUV3_PERFCTR_CPU_CYCLES)
		return counters;
	if (config->aux & PMUV3_AUX_COMMON && !(pmu->implemented & BIT_ULL(event)))
		return 0;
	return counters & ~BIT(ARMV8_PMU_CYCLE_IDX);
}

u32 pmutap_pmuv3_usable(const struct pmutap_config *config, unsigned int cpu)
{
	return usable_on(config, per_cpu_ptr(&pmutap_pmuv3, cpu), per_cpu_ptr(&pmutap_builtin, cpu));
}

static bool start_on(struct pmutap_pmuv3 *pmu, struct pmutap_meter *meter, unsigned int counter)
{
	if (!pmutap_share_claim(counter))
		return false;
	meter->slot = counter;
	pmu->meters[counter] = meter;
	WRITE_ONCE(pmu->held, pmu->held | BIT(counter));
	program(meter, counter);
	return true;
}

static void stop_on(struct pmutap_pmuv3 *pmu, struct pmutap_meter *meter, unsigned int counter)
{
	halt(meter, counter);
	WRITE_ONCE(pmu->held, pmu->held & ~BIT(counter));
	pmutap_share_release(counter);
}

/*
 * The cycle counter if it will do; then from the top down, away from perf's first choices.
 * Here and below the cycle counter has a copy of the code, in which its number is a constant.
 */
__flatten int pmutap_pmuv3_start(struct pmutap_meter *meter, u64 now)
{
	struct pmutap_pmuv3 *pmu = this_cpu_ptr(&pmutap_pmuv3);
	u32 usable = usable_on(meter->config, pmu, this_cpu_ptr(&pmutap_builtin));
	u32 free = usable & ~pmu->held;

	pmutap_assert_owner();
	if (free & BIT(ARMV8_PMU_CYCLE_IDX) && start_on(pmu, meter, ARMV8_PMU_CYCLE_IDX))
		return 0;
	for_each_counter(counter, free & ~BIT(ARMV8_PMU_CYCLE_IDX))
		if (start_on(pmu, meter, counter))
			return 0;
	return usable ? -EAGAIN : -ENODEV;
}

__flatten void pmutap_pmuv3_stop(struct pmutap_meter *meter, u64 now)
{
	struct pmutap_pmuv3 *pmu = this_cpu_ptr(&pmutap_pmuv3);

	pmutap_assert_owner();
	if (meter->slot == ARMV8_PMU_CYCLE_IDX)
		stop_on(pmu, meter, ARMV8_PMU_CYCLE_IDX);
	else
		stop_on(pmu, meter, meter->slot);
}

void pmutap_pmuv3_update(struct pmutap_meter *meter, u64 now)
{
	fold(meter, meter->slot);
}

void pmutap_pmuv3_user_access(bool allow)
{
	this_cpu_ptr(&pmutap_pmuv3)->user_access = allow;
	write_sysreg(allow ? PMUSERENR_READ : 0, pmuserenr_el0);
}

static __always_inline void reload(struct pmutap_meter *meter, unsigned int counter)
{
	load(meter, counter);
	if (unlikely(meter->reloaded))
		meter->reloaded(meter);
}

/*
 * The counter runs on meanwhile but is loaded last, so what its own sample costs is
 * neither counted nor part of a period.
 */
static __always_inline void serve_counter(struct pmutap_pmuv3 *pmu, unsigned int counter)
{
	u64 now = local_clock();
	struct pmutap_meter *meter = pmu->meters[counter];

	fold(meter, counter);
	if (likely(meter->left <= 0))
		meter->expire(meter, get_irq_regs(), now);
	reload(meter, counter);
}

static noinline void serve_counters(struct pmutap_pmuv3 *pmu, u32 overflowed)
{
	for_each_counter(counter, overflowed)
		serve_counter(pmu, counter);
}

static __always_inline void serve(struct pmutap_pmuv3 *pmu, u64 overflowed)
{
	write_sysreg(overflowed, pmovsclr_el0);
	if (unlikely(!pmutap_cpu_try_own())) {
		irq_work_queue(&pmu->missed);
		return;
	}
	if (likely(overflowed == BIT(ARMV8_PMU_CYCLE_IDX)))
		serve_counter(pmu, ARMV8_PMU_CYCLE_IDX);
	else
		serve_counters(pmu, overflowed);
	pmutap_cpu_disown();
}

/* An NMI found the CPU owned, and left its counters running past zero. */
static void serve_missed(struct irq_work *work)
{
	struct pmutap_pmuv3 *pmu = this_cpu_ptr(&pmutap_pmuv3);

	pmutap_cpu_own();
	for_each_counter(counter, pmu->held) {
		struct pmutap_meter *meter = pmu->meters[counter];

		fold(meter, counter);
		if ((s32)meter->prev < 0)
			continue;
		if (meter->left <= 0)
			meter->skip(meter, PMUTAP_SKIPPED_BUSY);
		reload(meter, counter);
	}
	pmutap_cpu_disown();
}

static noinline irqreturn_t serve_ours(struct pmutap_pmuv3 *pmu)
{
	u32 ours = read_sysreg(pmovsclr_el0) & pmu->held;

	if (!ours)
		return IRQ_NONE;
	serve(pmu, ours);
	return IRQ_HANDLED;
}

irqreturn_t pmutap_pmuv3_own_irq(int irq, void *cookie)
{
	return serve_ours(this_cpu_ptr(&pmutap_pmuv3));
}

static void keep_user_access(const struct pmutap_pmuv3 *pmu)
{
	if (pmu->user_access)
		write_sysreg(PMUSERENR_READ, pmuserenr_el0);
}

/*
 * The built-in handler clears every overflow flag.  Stopping the PMU keeps one
 * of ours from rising between our look and its own.
 */
static noinline irqreturn_t pass_on(struct pmutap_pmuv3 *pmu, struct arm_pmu *builtin)
{
	bool running = pmu->held && read_sysreg(pmcr_el0) & ARMV8_PMU_PMCR_E;
	irqreturn_t handled;

	if (running) {
		pmu_set_running(false);
		isb();
	}
	handled = serve_ours(pmu);
	handled |= pmutap_share_handle_irq(builtin);
	if (running)
		pmu_set_running(true);
	keep_user_access(pmu);
	return handled;
}

irqreturn_t pmutap_pmuv3_shared_irq(struct arm_pmu *builtin)
{
	struct pmutap_pmuv3 *pmu = raw_cpu_ptr(&pmutap_pmuv3);
	u64 overflowed = read_sysreg(pmovsclr_el0);

	if (unlikely(!overflowed || overflowed & ~(u64)pmu->held))
		return pass_on(pmu, builtin);
	serve(pmu, overflowed);
	return IRQ_HANDLED;
}

void pmutap_pmuv3_shared_start(struct arm_pmu *builtin)
{
	pmutap_share_start(builtin);
	keep_user_access(this_cpu_ptr(&pmutap_pmuv3));
}

static bool evict_one(struct pmutap_pmuv3 *pmu)
{
	for_each_counter(counter, pmu->held)
		if (pmu->meters[counter]->evict(pmu->meters[counter]))
			return true;
	return false;
}

/*
 * A pinned event that finds no counter is in error for good, and a guest's events
 * are pinned.  So they go before those of ours that can take turns.
 */
int pmutap_pmuv3_shared_get_event_idx(struct pmu_hw_events *hw_events, struct perf_event *event)
{
	int index = pmutap_share_get_event_idx(hw_events, event);

	if (index != -EAGAIN || !event->group_leader->attr.pinned ||
	    !pmutap_share_is_live(hw_events) || !pmutap_cpu_try_own())
		return index;
	while (index == -EAGAIN && evict_one(this_cpu_ptr(&pmutap_pmuv3)))
		index = pmutap_share_get_event_idx(hw_events, event);
	pmutap_cpu_disown();
	return index;
}

/* With no built-in driver, nobody else has brought the PMU to a known state. */
static void reset_pmu(const struct pmutap_pmuv3 *pmu)
{
	write_sysreg(pmu->present, pmcntenclr_el0);
	write_sysreg(pmu->present, pmintenclr_el1);
	write_sysreg(pmu->present, pmovsclr_el0);
	write_sysreg(ARMV8_PMU_PMCR_LC, pmcr_el0);
	isb();
}

void pmutap_pmuv3_cpu_up(void)
{
	struct pmutap_pmuv3 *pmu = this_cpu_ptr(&pmutap_pmuv3);
	u32 version = FIELD_GET(ID_AA64DFR0_EL1_PMUVer_MASK, read_sysreg(id_aa64dfr0_el1));

	if (!version || version == ID_AA64DFR0_EL1_PMUVer_IMP_DEF)
		return;

	pmu->implemented = (u32)read_sysreg(pmceid0_el0) | read_sysreg(pmceid1_el0) << 32;
	pmu->present = (BIT(FIELD_GET(ARMV8_PMU_PMCR_N, read_sysreg(pmcr_el0))) - 1) |
		       BIT(ARMV8_PMU_CYCLE_IDX);
	pmutap_share_adopt(smp_processor_id());
	pmu->own_irq = pmutap_pmuv3_irq_owned();
	if (pmu->own_irq) {
		reset_pmu(pmu);
		pmutap_pmuv3_irq_enable();
	}
}

/* Deep idle loses the registers, and the built-in driver resets them afterwards. */
static int idle_notify(struct notifier_block *nb, unsigned long action, void *unused)
{
	struct pmutap_pmuv3 *pmu = this_cpu_ptr(&pmutap_pmuv3);
	bool entering = action == CPU_PM_ENTER;

	if (!entering && action != CPU_PM_EXIT && action != CPU_PM_ENTER_FAILED)
		return NOTIFY_DONE;
	if (!pmu->present || pmu->asleep == entering)
		return NOTIFY_DONE;

	pmutap_cpu_own();
	pmu->asleep = entering;
	if (!entering && pmu->own_irq)
		reset_pmu(pmu);
	for_each_counter(counter, pmu->held) {
		if (entering)
			halt(pmu->meters[counter], counter);
		else
			program(pmu->meters[counter], counter);
	}
	pmutap_cpu_disown();
	return NOTIFY_OK;
}

/* After the built-in driver's notifier, whose priority is zero. */
static struct notifier_block idle_notifier = { .notifier_call = idle_notify, .priority = -1 };

int pmutap_pmuv3_counters_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(pmutap_pmuv3, cpu).missed = IRQ_WORK_INIT_HARD(serve_missed);
	return cpu_pm_register_notifier(&idle_notifier);
}

void pmutap_pmuv3_counters_exit(void)
{
	unsigned int cpu;

	cpu_pm_unregister_notifier(&idle_notifier);
	/*
	 * Handlers and notifiers run with interrupts off, so this waits for the last.  A trial
	 * of a perf group may have been preempted in our get_event_idx.
	 */
	synchronize_rcu();
	pmutap_synchronize_tasks();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(pmutap_pmuv3, cpu).missed);
}
