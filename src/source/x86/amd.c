// SPDX-License-Identifier: GPL-2.0-only
/* AMD's core counters: the legacy four, the extended six, and PerfMonV2. */
#include <linux/perf_event.h>

#include <asm/msr-index.h>

#include "source/x86/nmi.h"
#include "source/x86/pmu.h"
#include "source/x86/regs.h"

#define LEAF_EXTENDED		0x80000000
#define LEAF_FEATURES		0x80000001

/* In ECX of LEAF_FEATURES. */
#define HAS_CORE_COUNTERS	PMUTAP_CPUID_BIT(X86_FEATURE_PERFCTR_CORE)

#define HAS_PERFMON_V2		BIT(0)	/* EXT_PERFMON_DEBUG_FEATURES, EAX */
#define NR_CORE_COUNTERS	0xf	/* EXT_PERFMON_DEBUG_FEATURES, EBX */

static const struct pmutap_x86_layout legacy = {
	.select		= MSR_K7_EVNTSEL0,
	.counter	= MSR_K7_PERFCTR0,
	.stride		= 1,
};

static const struct pmutap_x86_layout extended = {
	.select		= MSR_F15H_PERF_CTL,
	.counter	= MSR_F15H_PERF_CTR,
	.stride		= 2,
};

enum generation { K8, ZEN1, ZEN2, ZEN4, NR_GENERATIONS };

static const u64 amd_events[PERF_COUNT_HW_MAX][NR_GENERATIONS] = {
	[PERF_COUNT_HW_CPU_CYCLES]		= { 0x0076, 0x0076, 0x0076, 0x0076 },
	[PERF_COUNT_HW_INSTRUCTIONS]		= { 0x00c0, 0x00c0, 0x00c0, 0x00c0 },
	[PERF_COUNT_HW_CACHE_REFERENCES]	= { 0x077d, 0xff60, 0xff60, 0xff60 },
	[PERF_COUNT_HW_CACHE_MISSES]		= { 0x077e, 0x0964, 0x0964, 0x0964 },
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS]	= { 0x00c2, 0x00c2, 0x00c2, 0x00c2 },
	[PERF_COUNT_HW_BRANCH_MISSES]		= { 0x00c3, 0x00c3, 0x00c3, 0x00c3 },
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND]	= { 0x00d0, 0x0287, 0x00a9, 0x00a9 },
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND]	= { 0x00d1, 0x0187 },
	[PERF_COUNT_HW_REF_CPU_CYCLES]		= { [ZEN4] = 0x100000120 },
};

static const struct pmutap_x86_rule k8_rules[] = {
	{ 0xe0, 0xe0, 0x00 },			/* the northbridge's, shared by all cores */
	{ 0x00, 0x00, 0xff },
};

/* Most of this family's events need certain counters, so it keeps to the generic ones. */
static const struct pmutap_x86_rule bulldozer_rules[] = {
	{ AMD64_EVENTSEL_EVENT & ~3ULL, 0xc0, 0x3f },
	{ AMD64_EVENTSEL_EVENT & ~1ULL, 0xd0, 0x07 },
	{ AMD64_EVENTSEL_EVENT, 0x76, 0x07 },
	{ AMD64_EVENTSEL_EVENT, 0x7d, 0x07 },
	{ AMD64_EVENTSEL_EVENT, 0x7e, 0x07 },
	{ 0x00, 0x00, 0x00 },
};

static const struct pmutap_x86_rule zen_rules[] = {
	{ AMD64_EVENTSEL_EVENT, 0x03, 0x00 },	/* FLOPs take a merged pair of counters */
	{ 0x00, 0x00, 0xff },
};

static enum generation generation_of(unsigned int family, unsigned int model)
{
	switch (family) {
	case 0x00 ... 0x16:
		return K8;
	case 0x17:
		return model < 0x30 || model >> 4 == 5 ? ZEN1 : ZEN2;
	case 0x18:
		return ZEN1;
	case 0x19:
		/* The rest are Zen 3, which has Zen 2's events. */
		return model >= 0x60 || model >> 4 == 1 ? ZEN4 : ZEN2;
	}
	return ZEN4;
}

static void find_amd_events(struct pmutap_x86_pmu *pmu, unsigned int family, unsigned int model)
{
	enum generation generation = generation_of(family, model);
	unsigned int id;

	for (id = 0; id < PERF_COUNT_HW_MAX; id++)
		pmu->events[id] = amd_events[id][generation];
	if (generation == K8)
		pmu->rules = family == 0x15 ? bulldozer_rules : k8_rules;
	else
		pmu->rules = zen_rules;
	pmu->raw_mask = AMD64_RAW_EVENT_MASK;
}

/* Returns the number of counters. */
static unsigned int find_amd_registers(struct pmutap_x86_pmu *pmu)
{
	struct pmutap_cpuid perfmon = {};

	if (!(pmutap_x86_cpuid(LEAF_FEATURES, 0).ecx & HAS_CORE_COUNTERS)) {
		pmu->layout = legacy;
		return AMD64_NUM_COUNTERS;
	}

	pmu->layout = extended;
	if (pmutap_x86_cpuid(LEAF_EXTENDED, 0).eax >= EXT_PERFMON_DEBUG_FEATURES)
		perfmon = pmutap_x86_cpuid(EXT_PERFMON_DEBUG_FEATURES, 0);
	if (!(perfmon.eax & HAS_PERFMON_V2))
		return AMD64_NUM_COUNTERS_CORE;

	pmu->layout.global_enable = MSR_AMD64_PERF_CNTR_GLOBAL_CTL;
	pmu->layout.global_ack = MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR;
	return min_t(unsigned int, perfmon.ebx & NR_CORE_COUNTERS, AMD64_NUM_COUNTERS_CORE);
}

u8 pmutap_x86_describe_amd(struct pmutap_x86_pmu *pmu, unsigned int family, unsigned int model)
{
	unsigned int nr = find_amd_registers(pmu);

	find_amd_events(pmu, family, model);
	pmu->load = pmu->layout.counter;
	pmu->width = 48;
	pmu->load_width = 48;
	/* Some parts lose an overflow that is one event away. */
	pmu->min_distance = 2;
	pmu->min_instructions = 2;
	pmu->instruction_grain = 1;
	pmu->nmi_latency = PMUTAP_NMI_MAX_LATENCY;
	return BIT(nr) - 1;
}
