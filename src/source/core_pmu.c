// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include "source/core_pmu.h"

/* The event never runs; opening one is the only exported way to its driver. */
struct pmu *pmutap_core_pmu(unsigned int cpu)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_HARDWARE,
		.config		= PERF_COUNT_HW_CPU_CYCLES,
		.disabled	= 1,
		.exclude_guest	= 1,
	};
	struct perf_event *event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	struct pmu *pmu;

	if (IS_ERR(event))
		return ERR_CAST(event);
	pmu = event->pmu;
	perf_event_release_kernel(event);
	return pmu;
}
