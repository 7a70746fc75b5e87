/* SPDX-License-Identifier: GPL-2.0-only */
/* How a program in a guest steers plugin.c: by instructions that do nothing on any real CPU. */
#ifndef SELFTESTS_QEMU_TRACE_MARKS_H
#define SELFTESTS_QEMU_TRACE_MARKS_H

enum trace_mark {
	TRACE_BEGIN,		/* a trial begins */
	TRACE_END,		/* it ends, and replaces the one before */
	TRACE_UNIT,		/* once for each sample, read or switch that the trial had */
	TRACE_BASELINE,		/* the last trial is to be taken off later ones */
	TRACE_REPORT,		/* write what the last trial took for each unit, and start afresh */
	TRACE_NR_MARKS,
};

/* An unassigned HINT, and a NOP with a displacement. */
#define TRACE_ARM64(mark)	(0xd503201f | (0x70 + (mark)) << 5)
#define TRACE_X86(mark)		(0x70617400801f0fULL | (mark) << 24)
#define TRACE_X86_BYTES		7

#ifdef __aarch64__
#define trace_mark(mark)	({ asm volatile(".inst %c0" : : "i" (TRACE_ARM64(mark))); })
#else
#define trace_mark(mark)	({ asm volatile("nopl %c0(%%rax)" : : "i" (TRACE_X86(mark) >> 24)); })
#endif

#endif /* SELFTESTS_QEMU_TRACE_MARKS_H */
