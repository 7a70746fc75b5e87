/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A model of the x86 performance monitoring registers, after the Intel SDM
 * (volume 3, "Performance Monitoring") and the AMD APM (volume 2, "Performance
 * Monitoring Counters").  It shares no constant with the driver.
 */
#ifndef PMU_MODEL_H
#define PMU_MODEL_H

#include <linux/bits.h>
#include <linux/types.h>

#include "source/x86/regs.h"

#define MODEL_COUNTERS	8

/**
 * struct part - a kind of processor
 * @name: for the module's parameter
 * @amd: else Intel
 * @signature: CPUID leaf 1, EAX
 * @version: Intel: of PerfMon.  AMD: 0 legacy, 1 core extension, 2 PerfMonV2.
 * @counters: general ones
 * @small_counters: hybrid parts: those of the odd CPUs, which are small cores
 * @width: of a counter
 * @denied: Intel: architectural events that are missing
 * @full_writes: Intel: has the full-width aliases
 * @level_pmi: unmasking LVTPC over a set status bit interrupts again
 * @bdm_errata: instruction periods must be multiples of 64, and at least 100
 */
struct part {
	const char *name;
	bool amd;
	u32 signature;
	u8 version;
	u8 counters;
	u8 small_counters;
	u8 width;
	u8 denied;
	bool full_writes;
	bool level_pmi;
	bool bdm_errata;
};

/* How a hypervisor falls short. */
enum pretence {
	PRETEND_NOTHING,
	PRETEND_FAULT,		/* every access faults */
	PRETEND_ZERO,		/* writes are dropped, reads give zero */
	PRETEND_FROZEN,		/* registers hold their values but do not count */
	PRETEND_SILENT,		/* they count but do not interrupt */
};

/* Constant once the module has loaded. */
struct machine {
	const struct part *part;
	unsigned int pretend;
	unsigned int firmware;		/* a bit for each counter that it holds */
	bool acknowledged;		/* another handler has always cleared the status first */
	unsigned int nmi_delay;		/* nanoseconds from an overflow to its NMI */
};

extern struct machine machine;

/* One CPU's registers at the time @now, and the NMIs that are on their way. */
struct registers {
	u64 now;
	u64 select[MODEL_COUNTERS];
	u64 count[MODEL_COUNTERS];
	u64 global;
	u64 status;
	u64 fixed_control;
	u32 lvtpc;
	u32 nmis_owed;
	u64 next_nmi;
};

enum access_kind {
	ACCESS_NONE,		/* time passes */
	ACCESS_RDMSR,
	ACCESS_WRMSR,
	ACCESS_RDPMC,
	ACCESS_READ_LVTPC,
	ACCESS_WRITE_LVTPC,
};

struct access {
	enum access_kind kind;
	unsigned int cpu;
	u32 address;
	u64 value;
	/* What came of it: */
	bool fault;
	bool nmi;
	const char *offence;	/* legal, but no careful driver does it */
};

const struct part *part_named(const char *name);
unsigned int part_counters(unsigned int cpu);
struct pmutap_cpuid part_cpuid(unsigned int cpu, u32 leaf, u32 subleaf);

/* These touch nothing but their arguments. */
void registers_reset(struct registers *regs, unsigned int cpu);
bool registers_in_use(const struct registers *regs);
void registers_access(struct registers *regs, struct access *access, u64 now);

#endif /* PMU_MODEL_H */
