/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a test steers and inspects the emulated PMU: by CPUID, with EAX holding
 * a request and ECX its argument.  The answer is in EDX:EAX, and EBX is
 * EMU_SIGNATURE if the request was understood.
 */
#ifndef SELFTESTS_QEMU_CONTROL_H
#define SELFTESTS_QEMU_CONTROL_H

#define EMU_SIGNATURE	0x554d5074

/* A raw event of our own, for going round a counter: 2^@shift in each nanosecond. */
#define EMU_FAST_EVENT(shift)	(0x802e + ((shift) << 8))
#define EMU_MAX_FAST_SHIFT	23

enum emu_request {
	/*
	 * These change every CPU, and are for a guest whose kernel has no
	 * hardware event open.  The first cancels the others, and fills the
	 * registers as an earlier user might have left them.
	 */
	EMU_SET_PART = 0x4f000000,	/* enum emu_part */
	EMU_SET_PRETENCE,		/* enum emu_pretence */
	EMU_SET_FIRMWARE,		/* a bit for each counter that firmware enables */
	EMU_SET_ACKNOWLEDGED,		/* 1: another handler always clears the status first */
	EMU_SET_NMI_DELAY,		/* nanoseconds from an overflow to its NMI */
	EMU_RESET,			/* back to the part that booted, and its registers */

	EMU_GET_REGISTER,		/* CPU << 8 | enum emu_register */
	EMU_GET_ACCESSES,		/* RDMSR, WRMSR, RDPMC and LVTPC writes, of all CPUs */
	EMU_GET_OFFENCES,		/* enum emu_offence, since a part was set; else zero */
};

enum emu_part {
	EMU_HIDDEN,		/* Intel, with no PMU in CPUID */
	EMU_YONAH,
	EMU_WESTMERE,
	EMU_BROADWELL,
	EMU_SKYLAKE,		/* --pmu intel */
	EMU_ICELAKE,
	EMU_METEORLAKE,		/* the odd CPUs are small cores */
	EMU_LUNARLAKE,
	EMU_K10,
	EMU_ZEN2,
	EMU_ZEN4,		/* --pmu amd */
	EMU_NR_PARTS,
};

/* How a hypervisor falls short. */
enum emu_pretence {
	EMU_HONEST,
	EMU_FAULTING,		/* every access faults */
	EMU_READS_ZERO,		/* writes are dropped */
	EMU_FROZEN,		/* registers hold their values but do not count */
	EMU_SILENT,		/* they count but do not interrupt */
};

#define EMU_MAX_GENERAL	8

enum emu_register {
	EMU_LVTPC,
	EMU_GLOBAL_ENABLE,
	EMU_GLOBAL_STATUS,
	EMU_FIXED_CONTROL,
	EMU_SELECT,
	EMU_COUNT = EMU_SELECT + EMU_MAX_GENERAL,
	EMU_NR_REGISTERS = EMU_COUNT + EMU_MAX_GENERAL,
};

/* Legal, but not for a driver that only borrows the general counters. */
enum emu_offence {
	EMU_NOT_AN_NMI		= 0x01,	/* an overflow, with LVTPC set to something else */
	EMU_ANY_THREAD		= 0x02,	/* that bit, or pin control */
	EMU_BROADWELL_PERIOD	= 0x04,	/* a period that meets erratum BDM11 or BDM55 */
	EMU_FOREIGN_COUNTER	= 0x08,	/* a write to the firmware's counter or a fixed one */
	EMU_FOREIGN_ENABLE	= 0x10,	/* a change to the global enable of such a counter */
};

#endif /* SELFTESTS_QEMU_CONTROL_H */
