/* SPDX-License-Identifier: GPL-2.0-only */
/* What a CPU's general counters are like.  The vendors differ only in this data. */
#ifndef PMUTAP_SOURCE_X86_PMU_H
#define PMUTAP_SOURCE_X86_PMU_H

#include <linux/percpu.h>
#include <linux/perf_event.h>

#define PMUTAP_X86_MAX_COUNTERS	8

/**
 * struct pmutap_x86_layout - where the registers are
 * @select: the first event select
 * @counter: the first counter
 * @stride: from one of either to the next
 * @global_enable: has a bit for each counter; zero if there is none
 * @global_ack: clears overflow flags, if there is a global enable
 */
struct pmutap_x86_layout {
	u32 select;
	u32 counter;
	u32 stride;
	u32 global_enable;
	u32 global_ack;
};

/**
 * struct pmutap_x86_rule - the counters that can count some events
 * @mask: the bits of an event select that matter; a table ends with none
 * @code: their value
 * @counters: zero if the event is left to the kernel's driver
 */
struct pmutap_x86_rule {
	u64 mask;
	u64 code;
	u8 counters;
};

/* When an overflow handler lifts the mask that the interrupt left on LVTPC. */
enum pmutap_x86_unmask {
	PMUTAP_UNMASK_FIRST,
	PMUTAP_UNMASK_BEFORE_RESTART,
	PMUTAP_UNMASK_LAST,
};

enum pmutap_x86_core {
	PMUTAP_CORE_ANY,	/* not a hybrid part */
	PMUTAP_CORE_BIG,
	PMUTAP_CORE_SMALL,
};

/**
 * struct pmutap_x86_pmu - one CPU's counters
 * @layout: their addresses
 * @load: the first register through which a counter is written
 * @load_width: the bits that such a write takes; it extends the sign of the last
 * @width: of a counter
 * @mask: its bits
 * @max_distance: the most events from a load to an overflow
 * @counters: a bit for each; zero if the CPU has none, or was never online
 * @why_none: the reason for that, if it is not the usual one
 * @core: its kind
 * @unmask: see above
 * @stop_to_load: a counter must not be written while the global enable lets it count
 * @min_distance: the fewest events from a load to an overflow
 * @min_instructions: the same for retired instructions
 * @instruction_grain: their distance must be a multiple of this power of two
 * @nmi_latency: the most nanoseconds from an overflow to its NMI
 * @events: event selects, indexed by enum perf_hw_id; zero if there is none
 * @raw_mask: the bits of an event select that a user may set
 * @rules: the first that matches holds
 */
struct pmutap_x86_pmu {
	struct pmutap_x86_layout layout;
	u32 load;
	u8 load_width;
	u8 width;
	u64 mask;
	s64 max_distance;
	u8 counters;
	const char *why_none;
	enum pmutap_x86_core core;
	enum pmutap_x86_unmask unmask;
	bool stop_to_load;
	u8 min_distance;
	u8 min_instructions;
	u8 instruction_grain;
	u32 nmi_latency;
	u64 events[PERF_COUNT_HW_MAX];
	u64 raw_mask;
	const struct pmutap_x86_rule *rules;
};

/* Written once, when the CPU is first seen; @counters is published last. */
DECLARE_PER_CPU(struct pmutap_x86_pmu, pmutap_x86_pmus);

/* Describes the calling CPU, with interrupts off. */
void pmutap_x86_describe(void);

/* The counters of @cpu, or NULL if none are known. */
const struct pmutap_x86_pmu *pmutap_x86_pmu_of(unsigned int cpu);

/* These fill in a zeroed description, but for what follows from its widths, and return its @counters. */
u8 pmutap_x86_describe_intel(struct pmutap_x86_pmu *pmu, unsigned int family, unsigned int model);
u8 pmutap_x86_describe_amd(struct pmutap_x86_pmu *pmu, unsigned int family, unsigned int model);

static inline u32 pmutap_x86_select_msr(const struct pmutap_x86_pmu *pmu, unsigned int index)
{
	return pmu->layout.select + index * pmu->layout.stride;
}

static inline u32 pmutap_x86_counter_msr(const struct pmutap_x86_pmu *pmu, unsigned int index)
{
	return pmu->layout.counter + index * pmu->layout.stride;
}

static inline u32 pmutap_x86_load_msr(const struct pmutap_x86_pmu *pmu, unsigned int index)
{
	return pmu->load + index * pmu->layout.stride;
}

#endif /* PMUTAP_SOURCE_X86_PMU_H */
