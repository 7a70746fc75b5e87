// SPDX-License-Identifier: GPL-2.0-only
/* Intel's architectural performance monitoring, versions 1 to 5. */
#include <linux/perf_event.h>

#include <asm/msr-index.h>

#include "source/x86/nmi.h"
#include "source/x86/pmu.h"
#include "source/x86/regs.h"

#define LEAF_PERFMON		0x0a
#define LEAF_CORE_TYPE		0x1a

#define HAS_CAPABILITIES	PMUTAP_CPUID_BIT(X86_FEATURE_PDCM)		/* leaf 1, ECX */
#define HAS_PERFMON_EXT		PMUTAP_CPUID_BIT(X86_FEATURE_ARCH_PERFMON_EXT)	/* leaf 7.1, EAX */
#define IS_HYBRID		PMUTAP_CPUID_BIT(X86_FEATURE_HYBRID_CPU)	/* leaf 7.0, EDX */
#define RTM_ALWAYS_ABORTS	PMUTAP_CPUID_BIT(X86_FEATURE_RTM_ALWAYS_ABORT)	/* likewise */
#define HAS_TSX_FORCE_ABORT	PMUTAP_CPUID_BIT(X86_FEATURE_TSX_FORCE_ABORT)	/* likewise */
#define HAS_COUNTER_LIST	BIT(1)	/* ARCH_PERFMON_EXT_LEAF, EAX */
#define CORE_TYPE_ATOM		0x20

/* In the order of the bits with which CPUID denies them. */
static const struct {
	u8 id;
	u16 code;
} events[] = {
	{ PERF_COUNT_HW_CPU_CYCLES,		0x003c },
	{ PERF_COUNT_HW_INSTRUCTIONS,		0x00c0 },
	{ PERF_COUNT_HW_BUS_CYCLES,		0x013c },
	{ PERF_COUNT_HW_CACHE_REFERENCES,	0x4f2e },
	{ PERF_COUNT_HW_CACHE_MISSES,		0x412e },
	{ PERF_COUNT_HW_BRANCH_INSTRUCTIONS,	0x00c4 },
	{ PERF_COUNT_HW_BRANCH_MISSES,		0x00c5 },
};

/*
 * Only the architectural events run on any counter of any model.  Another may
 * count nothing, or disturb the sibling thread, on a counter that is wrong for it.
 */
static const struct pmutap_x86_rule rules[] = {
	{ 0x00ff, 0x003c, 0xff },
	{ 0x00ff, 0x002e, 0xff },
	{ 0xffff, 0x00c0, 0xff },
	{ 0x00fe, 0x00c4, 0xff },
	{ 0x0000, 0x0000, 0x00 },
};

/* Each list ends with zero. */
static const u8 haswell[] = {
	PMUTAP_INTEL_MODEL(HASWELL), PMUTAP_INTEL_MODEL(HASWELL_X),
	PMUTAP_INTEL_MODEL(HASWELL_L), PMUTAP_INTEL_MODEL(HASWELL_G), 0
};

static const u8 broadwell[] = {
	PMUTAP_INTEL_MODEL(BROADWELL), PMUTAP_INTEL_MODEL(BROADWELL_G),
	PMUTAP_INTEL_MODEL(BROADWELL_X), PMUTAP_INTEL_MODEL(BROADWELL_D), 0
};

static const u8 goldmont[] = {
	PMUTAP_INTEL_MODEL(ATOM_GOLDMONT), PMUTAP_INTEL_MODEL(ATOM_GOLDMONT_D),
	PMUTAP_INTEL_MODEL(ATOM_GOLDMONT_PLUS), 0
};

static bool is_one_of(const u8 *models, unsigned int model)
{
	while (*models && *models != model)
		models++;
	return *models;
}

/* Zeroes for a leaf that the CPU lacks, where the instruction gives another leaf's data. */
static struct pmutap_cpuid leaf(u32 number, u32 subleaf)
{
	if (number > pmutap_x86_cpuid(0, 0).eax)
		return (struct pmutap_cpuid) {};
	return pmutap_x86_cpuid(number, subleaf);
}

/* The old leaf gives only what both kinds of core in a hybrid part have. */
static u8 find_counters(unsigned int common)
{
	if (leaf(7, 1).eax & HAS_PERFMON_EXT &&
	    leaf(ARCH_PERFMON_EXT_LEAF, 0).eax & HAS_COUNTER_LIST)
		return leaf(ARCH_PERFMON_EXT_LEAF, 1).eax;
	return BIT(min_t(unsigned int, common, PMUTAP_X86_MAX_COUNTERS)) - 1;
}

/* Skylake's microcode uses counter 3 for transactions, unless those always abort. */
static u8 unreliable_counters(void)
{
	u32 features = leaf(7, 0).edx;

	return features & HAS_TSX_FORCE_ABORT && !(features & RTM_ALWAYS_ABORTS) ? BIT(3) : 0;
}

static void find_events(struct pmutap_x86_pmu *pmu, unsigned int known, u32 denied)
{
	unsigned int bit;

	for (bit = 0; bit < ARRAY_SIZE(events); bit++)
		if (bit < known && !(denied & BIT(bit)))
			pmu->events[events[bit].id] = events[bit].code;
	pmu->rules = rules;
	pmu->raw_mask = X86_RAW_EVENT_MASK;
}

static void find_registers(struct pmutap_x86_pmu *pmu, unsigned int version)
{
	u64 capabilities;

	pmu->layout.select = MSR_ARCH_PERFMON_EVENTSEL0;
	pmu->layout.counter = MSR_ARCH_PERFMON_PERFCTR0;
	pmu->layout.stride = 1;
	if (version >= 2) {
		pmu->layout.global_enable = MSR_CORE_PERF_GLOBAL_CTRL;
		pmu->layout.global_ack = MSR_CORE_PERF_GLOBAL_OVF_CTRL;
		pmu->stop_to_load = true;
	}

	if (leaf(1, 0).ecx & HAS_CAPABILITIES &&
	    pmutap_x86_try_read(MSR_IA32_PERF_CAPABILITIES, &capabilities) &&
	    capabilities & PERF_CAP_FW_WRITES) {
		pmu->load = MSR_IA32_PMC0;
		pmu->load_width = pmu->width;
	} else {
		pmu->load = pmu->layout.counter;
		pmu->load_width = 32;
	}
}

static void find_quirks(struct pmutap_x86_pmu *pmu, unsigned int version, unsigned int model)
{
	bool atom = leaf(LEAF_CORE_TYPE, 0).eax >> 24 == CORE_TYPE_ATOM;

	if (leaf(7, 0).edx & IS_HYBRID)
		pmu->core = atom ? PMUTAP_CORE_SMALL : PMUTAP_CORE_BIG;

	if (atom && version >= 5)
		pmu->unmask = PMUTAP_UNMASK_BEFORE_RESTART;
	else if (is_one_of(haswell, model) || is_one_of(broadwell, model) ||
		 (version >= 4 && !is_one_of(goldmont, model)))
		pmu->unmask = PMUTAP_UNMASK_LAST;

	/* Nehalem to Broadwell misbehave below these (HSW11, BDM11); nobody needs less. */
	pmu->min_distance = 32;
	pmu->min_instructions = 128;
	/* BDM55 */
	pmu->instruction_grain = is_one_of(broadwell, model) ? 64 : 1;
}

u8 pmutap_x86_describe_intel(struct pmutap_x86_pmu *pmu, unsigned int family, unsigned int model)
{
	struct pmutap_cpuid perfmon = leaf(LEAF_PERFMON, 0);
	union cpuid10_eax eax = { .full = perfmon.eax };
	unsigned int version = eax.split.version_id;

	if (!version || eax.split.bit_width < 32 || eax.split.bit_width > 62)
		return 0;
	if (version >= 6) {
		/* perf uses new addresses there, which the reservation calls do not know. */
		pmu->why_none = "from Intel PerfMon version 6 on, a module cannot keep perf off the counters; use --counters shared";
		return 0;
	}

	pmu->width = eax.split.bit_width;
	pmu->nmi_latency = PMUTAP_NMI_LATENCY;
	find_registers(pmu, version);
	find_events(pmu, eax.split.mask_length, perfmon.ebx);
	find_quirks(pmu, version, family == 6 ? model : 0);
	return find_counters(eax.split.num_counters) & ~unreliable_counters();
}
