// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sharing the PMU with the kernel's own driver, which owns the interrupt and
 * cannot be unbound.
 *
 * That driver takes a counter by setting its bit in a per-CPU map, and skips
 * the counters that have no perf event.  So a bit that we set there keeps a
 * counter ours, while perf, guests and the watchdog go on using the others.
 * Holding the PMU through a pinned, exclusive perf event would be simpler, but
 * would put other users' pinned events into error for good.
 *
 * Its interrupt calls arm_pmu::handle_irq.  Whenever perf reschedules it calls
 * arm_pmu::start, which shuts user space out, and it looks for a free counter with
 * arm_pmu::get_event_idx.  We stand in front of all three for as long as a
 * hardware event is open.  The arm_pmu itself is never freed.
 */

#include "source/arm/regs.h"
#include "source/arm/share.h"
#include "source/core_pmu.h"

/* Mixed cores have one driver for each kind. */
#define MAX_DRIVERS	8

static struct driver {
	struct arm_pmu *pmu;
	struct pmutap_builtin_ops own;
} drivers[MAX_DRIVERS];

/* Only grows, from the source's init and open. */
static unsigned int nr_drivers;

DEFINE_PER_CPU(struct pmutap_builtin, pmutap_builtin);

static struct driver *drivers_end(void)
{
	/* Pairs with the release in pmutap_share_find(). */
	return drivers + smp_load_acquire(&nr_drivers);
}

/* The first free entry if it is not known. */
static struct driver *driver_of(const struct arm_pmu *pmu)
{
	struct driver *driver = drivers;

	while (driver < drivers + MAX_DRIVERS && driver->pmu && driver->pmu != pmu)
		driver++;
	return driver;
}

static u32 off_limits(const struct arm_pmu *pmu)
{
	if (!pmutap_arm_pmu_can_share(pmu->pmuver))
		return U32_MAX;
	return pmutap_arm_pmu_avoids_cycle_counter(pmu) ? BIT(ARMV8_PMU_CYCLE_IDX) : 0;
}

bool pmutap_share_is_safe(void)
{
	for (struct driver *driver = drivers; driver < drivers_end(); driver++)
		if (off_limits(driver->pmu) == U32_MAX)
			return false;
	return true;
}

void pmutap_share_adopt(unsigned int cpu)
{
	struct pmutap_builtin *builtin = per_cpu_ptr(&pmutap_builtin, cpu);

	for (struct driver *driver = drivers; driver < drivers_end(); driver++) {
		if (!cpumask_test_cpu(cpu, &driver->pmu->supported_cpus))
			continue;
		builtin->off_limits = off_limits(driver->pmu);
		builtin->type = driver->pmu->pmu.type;
		builtin->used = per_cpu_ptr(driver->pmu->hw_events, cpu)->used_mask;
	}
}

int pmutap_share_find(unsigned int cpu)
{
	struct arm_pmu *pmu;
	struct pmu *core;

	pmutap_share_adopt(cpu);
	if (per_cpu(pmutap_builtin, cpu).used || nr_drivers == MAX_DRIVERS)
		return 0;

	core = pmutap_core_pmu(cpu);
	if (IS_ERR(core))
		return PTR_ERR(core);
	pmu = to_arm_pmu(core);

	if (!driver_of(pmu)->pmu) {
		drivers[nr_drivers] = (struct driver){
			pmu, { pmu->handle_irq, pmu->start, pmu->get_event_idx }
		};
		/* Pairs with the acquire in drivers_end(). */
		smp_store_release(&nr_drivers, nr_drivers + 1);
	}
	pmutap_share_adopt(cpu);
	return 0;
}

static void set_builtin_ops(struct arm_pmu *pmu, const struct pmutap_builtin_ops *ops)
{
	WRITE_ONCE(pmu->handle_irq, ops->handle_irq);
	WRITE_ONCE(pmu->start, ops->start);
	WRITE_ONCE(pmu->get_event_idx, ops->get_event_idx);
}

void pmutap_share_begin(const struct pmutap_builtin_ops *ops)
{
	static unsigned int nr_published;

	/* The drivers load these with no barrier, so every CPU must have seen the table first. */
	if (nr_published != nr_drivers)
		kick_all_cpus_sync();
	nr_published = nr_drivers;

	for (struct driver *driver = drivers; driver < drivers_end(); driver++)
		set_builtin_ops(driver->pmu, ops);
}

void pmutap_share_end(void)
{
	for (struct driver *driver = drivers; driver < drivers_end(); driver++)
		set_builtin_ops(driver->pmu, &driver->own);
}

irqreturn_t pmutap_share_handle_irq(struct arm_pmu *pmu)
{
	return driver_of(pmu)->own.handle_irq(pmu);
}

void pmutap_share_start(struct arm_pmu *pmu)
{
	driver_of(pmu)->own.start(pmu);
}

int pmutap_share_get_event_idx(struct pmu_hw_events *hw_events, struct perf_event *event)
{
	return driver_of(to_arm_pmu(event->pmu))->own.get_event_idx(hw_events, event);
}

bool pmutap_share_is_live(const struct pmu_hw_events *hw_events)
{
	return hw_events->used_mask == raw_cpu_read(pmutap_builtin.used);
}

unsigned int pmutap_share_busy(unsigned int cpu)
{
	const unsigned long *used = per_cpu(pmutap_builtin, cpu).used;

	return used ? hweight32(READ_ONCE(*used)) : 0;
}
