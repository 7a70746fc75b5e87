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
 * Its interrupt calls arm_pmu::handle_irq, and whenever perf reschedules it calls
 * arm_pmu::start, which shuts user space out.  We stand in front of both for as
 * long as a hardware event is open.  The arm_pmu itself is never freed.
 */
#include <linux/perf/arm_pmu.h>

#include "source/arm/regs.h"
#include "source/arm/share.h"

DEFINE_PER_CPU(struct pmutap_builtin, pmutap_builtin);

int pmutap_share_find(unsigned int cpu)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_HARDWARE,
		.config		= PERF_COUNT_HW_CPU_CYCLES,
		.disabled	= 1,
	};
	struct perf_event *event;
	struct arm_pmu *pmu;

	if (per_cpu(pmutap_builtin, cpu).pmu)
		return 0;

	/* The event never runs; it is only the exported way to its driver. */
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	pmu = to_arm_pmu(event->pmu);
	perf_event_release_kernel(event);

	/* Mixed cores have one driver each. */
	for_each_cpu(cpu, &pmu->supported_cpus) {
		struct pmutap_builtin *builtin = per_cpu_ptr(&pmutap_builtin, cpu);
		const struct pmutap_builtin *twin = NULL;
		unsigned int other;

		/* If we already stand in front of it, its own functions are in our keeping. */
		for_each_cpu(other, &pmu->supported_cpus)
			if (!twin && per_cpu(pmutap_builtin, other).pmu)
				twin = per_cpu_ptr(&pmutap_builtin, other);

		builtin->handle_irq = twin ? twin->handle_irq : pmu->handle_irq;
		builtin->start = twin ? twin->start : pmu->start;
		builtin->used = per_cpu_ptr(pmu->hw_events, cpu)->used_mask;
		builtin->type = pmu->pmu.type;
		builtin->pmu = pmu;
	}
	return 0;
}

void pmutap_share_begin(irqreturn_t (*handle_irq)(struct arm_pmu *pmu),
			void (*start)(struct arm_pmu *pmu))
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct arm_pmu *pmu = per_cpu(pmutap_builtin, cpu).pmu;

		if (!pmu || pmu->handle_irq == handle_irq)
			continue;
		WRITE_ONCE(pmu->handle_irq, handle_irq);
		WRITE_ONCE(pmu->start, start);
	}
}

void pmutap_share_end(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct pmutap_builtin *builtin = per_cpu_ptr(&pmutap_builtin, cpu);

		if (!builtin->pmu)
			continue;
		WRITE_ONCE(builtin->pmu->handle_irq, builtin->handle_irq);
		WRITE_ONCE(builtin->pmu->start, builtin->start);
	}
}

unsigned int pmutap_share_busy(unsigned int cpu)
{
	const unsigned long *used = per_cpu(pmutap_builtin, cpu).used;

	return used ? hweight32(READ_ONCE(*used)) : 0;
}
