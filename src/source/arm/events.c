// SPDX-License-Identifier: GPL-2.0-only
/* perf's portable events in terms of the Arm architecture's common events. */
#include <linux/errno.h>
#include <asm/virt.h>

#include "compat/perf_abi.h"
#include "source/arm/events.h"
#include "source/arm/regs.h"

#define KEY(type, config)	((u64)(type) << 32 | (config))
#define GENERIC(name)		KEY(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)
#define READS(cache, result) \
	KEY(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16)

/* Where an event is listed twice, the first that the CPU has is taken. */
static const struct {
	u64 key;
	u8 event;
} events[] = {
	{ GENERIC(CPU_CYCLES),			ARMV8_PMUV3_PERFCTR_CPU_CYCLES },
	{ GENERIC(INSTRUCTIONS),		ARMV8_PMUV3_PERFCTR_INST_RETIRED },
	{ GENERIC(CACHE_REFERENCES),		ARMV8_PMUV3_PERFCTR_L1D_CACHE },
	{ GENERIC(CACHE_MISSES),		ARMV8_PMUV3_PERFCTR_L1D_CACHE_REFILL },
	{ GENERIC(BRANCH_INSTRUCTIONS),		ARMV8_PMUV3_PERFCTR_BR_RETIRED },
	{ GENERIC(BRANCH_INSTRUCTIONS),		ARMV8_PMUV3_PERFCTR_PC_WRITE_RETIRED },
	{ GENERIC(BRANCH_MISSES),		ARMV8_PMUV3_PERFCTR_BR_MIS_PRED },
	{ GENERIC(BUS_CYCLES),			ARMV8_PMUV3_PERFCTR_BUS_CYCLES },
	{ GENERIC(STALLED_CYCLES_FRONTEND),	ARMV8_PMUV3_PERFCTR_STALL_FRONTEND },
	{ GENERIC(STALLED_CYCLES_BACKEND),	ARMV8_PMUV3_PERFCTR_STALL_BACKEND },
	{ READS(L1D, ACCESS),			ARMV8_PMUV3_PERFCTR_L1D_CACHE },
	{ READS(L1D, MISS),			ARMV8_PMUV3_PERFCTR_L1D_CACHE_REFILL },
	{ READS(L1I, ACCESS),			ARMV8_PMUV3_PERFCTR_L1I_CACHE },
	{ READS(L1I, MISS),			ARMV8_PMUV3_PERFCTR_L1I_CACHE_REFILL },
	{ READS(LL, ACCESS),			ARMV8_PMUV3_PERFCTR_LL_CACHE_RD },
	{ READS(LL, MISS),			ARMV8_PMUV3_PERFCTR_LL_CACHE_MISS_RD },
	{ READS(DTLB, ACCESS),			ARMV8_PMUV3_PERFCTR_L1D_TLB },
	{ READS(DTLB, MISS),			ARMV8_PMUV3_PERFCTR_L1D_TLB_REFILL },
	{ READS(ITLB, ACCESS),			ARMV8_PMUV3_PERFCTR_L1I_TLB },
	{ READS(ITLB, MISS),			ARMV8_PMUV3_PERFCTR_L1I_TLB_REFILL },
	{ READS(BPU, ACCESS),			ARMV8_PMUV3_PERFCTR_BR_PRED },
	{ READS(BPU, MISS),			ARMV8_PMUV3_PERFCTR_BR_MIS_PRED },
};

static bool well_formed(u32 type, u32 config)
{
	if (type == PERF_TYPE_HARDWARE)
		return config < PERF_COUNT_HW_MAX;
	return (config & 0xff) < PERF_COUNT_HW_CACHE_MAX &&
	       (config >> 8 & 0xff) < PERF_COUNT_HW_CACHE_OP_MAX &&
	       config >> 16 < PERF_COUNT_HW_CACHE_RESULT_MAX;
}

int pmutap_pmuv3_event(u32 type, u32 config, u64 implemented)
{
	/* Every PMUv3 has a cycle counter, whatever its event counters can do. */
	implemented |= BIT_ULL(ARMV8_PMUV3_PERFCTR_CPU_CYCLES);

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (events[i].key == KEY(type, config) && implemented & BIT_ULL(events[i].event))
			return events[i].event;
	return well_formed(type, config) ? -ENOENT : -EINVAL;
}

u32 pmutap_pmuv3_filter(const struct pmutap_attr *attr)
{
	u32 filter = attr->exclude_user ? ARMV8_PMU_EXCLUDE_EL0 : 0;
	bool el1, el2;

	/* Under VHE this kernel runs at EL2, and what runs at EL1 is a guest's. */
	if (is_kernel_in_hyp_mode()) {
		el2 = !attr->exclude_kernel;
		el1 = !attr->exclude_kernel && !attr->exclude_guest;
	} else {
		el2 = !attr->exclude_hv;
		el1 = !attr->exclude_kernel;
	}
	return filter | (el1 ? 0 : ARMV8_PMU_EXCLUDE_EL1) | (el2 ? ARMV8_PMU_INCLUDE_EL2 : 0);
}
