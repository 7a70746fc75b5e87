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
	{ GENERIC(CPU_CYCLES),			PMUV3_CPU_CYCLES },
	{ GENERIC(INSTRUCTIONS),		0x08 },	/* INST_RETIRED */
	{ GENERIC(CACHE_REFERENCES),		0x04 },	/* L1D_CACHE */
	{ GENERIC(CACHE_MISSES),		0x03 },	/* L1D_CACHE_REFILL */
	{ GENERIC(BRANCH_INSTRUCTIONS),		0x21 },	/* BR_RETIRED */
	{ GENERIC(BRANCH_INSTRUCTIONS),		0x0c },	/* PC_WRITE_RETIRED */
	{ GENERIC(BRANCH_MISSES),		0x10 },	/* BR_MIS_PRED */
	{ GENERIC(BUS_CYCLES),			0x1d },	/* BUS_CYCLES */
	{ GENERIC(STALLED_CYCLES_FRONTEND),	0x23 },	/* STALL_FRONTEND */
	{ GENERIC(STALLED_CYCLES_BACKEND),	0x24 },	/* STALL_BACKEND */
	{ READS(L1D, ACCESS),			0x04 },	/* L1D_CACHE */
	{ READS(L1D, MISS),			0x03 },	/* L1D_CACHE_REFILL */
	{ READS(L1I, ACCESS),			0x14 },	/* L1I_CACHE */
	{ READS(L1I, MISS),			0x01 },	/* L1I_CACHE_REFILL */
	{ READS(LL, ACCESS),			0x36 },	/* LL_CACHE_RD */
	{ READS(LL, MISS),			0x37 },	/* LL_CACHE_MISS_RD */
	{ READS(DTLB, ACCESS),			0x25 },	/* L1D_TLB */
	{ READS(DTLB, MISS),			0x05 },	/* L1D_TLB_REFILL */
	{ READS(ITLB, ACCESS),			0x26 },	/* L1I_TLB */
	{ READS(ITLB, MISS),			0x02 },	/* L1I_TLB_REFILL */
	{ READS(BPU, ACCESS),			0x12 },	/* BR_PRED */
	{ READS(BPU, MISS),			0x10 },	/* BR_MIS_PRED */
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
	implemented |= BIT_ULL(PMUV3_CPU_CYCLES);

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (events[i].key == KEY(type, config) && implemented & BIT_ULL(events[i].event))
			return events[i].event;
	return well_formed(type, config) ? -ENOENT : -EINVAL;
}

u32 pmutap_pmuv3_filter(const struct pmutap_attr *attr)
{
	u32 filter = attr->exclude_user ? PMEVTYPER_NO_EL0 : 0;
	bool el1, el2;

	/* Under VHE this kernel runs at EL2, and what runs at EL1 is a guest's. */
	if (is_kernel_in_hyp_mode()) {
		el2 = !attr->exclude_kernel;
		el1 = !attr->exclude_kernel && !attr->exclude_guest;
	} else {
		el2 = !attr->exclude_hv;
		el1 = !attr->exclude_kernel;
	}
	return filter | (el1 ? 0 : PMEVTYPER_NO_EL1) | (el2 ? PMEVTYPER_WITH_EL2 : 0);
}
