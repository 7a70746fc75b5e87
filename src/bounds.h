/* SPDX-License-Identifier: GPL-2.0-only */
/* Every limit that users can meet.  PMUTAP_IOC_INFO reports most of them. */
#ifndef PMUTAP_BOUNDS_H
#define PMUTAP_BOUNDS_H

#include <linux/sizes.h>
#include <linux/time64.h>

#define PMUTAP_DEFAULT_STACK	127
#define PMUTAP_MAX_STACK	1024
#define PMUTAP_MAX_GROUP	64
#define PMUTAP_MAX_RING_BYTES	SZ_1G
#define PMUTAP_MAX_FREQ		100000

/* Counters that one user without privilege may hold. */
#define PMUTAP_MAX_PER_USER	65536
/*
 * Counters in one list of a context: those of one task or CPU that are bound to the
 * same CPU, or to none.  The lists are walked with interrupts off.
 */
#define PMUTAP_MAX_PER_LIST	256

/*
 * Of those, events on the kernel's counters that were opened without privilege.  Each
 * has to search all of perf's events on the task for its own.
 */
#define PMUTAP_MAX_SHARED_PER_LIST 32
/*
 * Such events that one user may hold in all.  Perf makes new kernel counters for them
 * at every fork, and charges those to nobody.
 */
#define PMUTAP_MAX_SHARED_PER_USER (PMUTAP_MAX_SHARED_PER_LIST + 8 * nr_cpu_ids)

/* Wall clocks in one list.  A single context switch may have to take a sample for each. */
#define PMUTAP_MAX_WALL_PER_LIST 4
/* A thread is seen by its own two lists, and by its CPU's. */
#define PMUTAP_MAX_WALL_PER_THREAD (3 * PMUTAP_MAX_WALL_PER_LIST)

/* The stacks of waiting threads that the wall clock saves, for all users without privilege. */
#define PMUTAP_MAX_SAVED_STACK_BYTES	SZ_64M
/* A sample that is saved with them.  One command copies many with interrupts off. */
#define PMUTAP_MAX_ECHO_BYTES		SZ_4K

/* One user's unwind tables, unless the parameter max_table_bytes says otherwise. */
#define PMUTAP_TABLE_BYTES		SZ_256M
/* Executable mappings of files in one process.  Beyond this, no table serves it. */
#define PMUTAP_MAX_CODE_MAPPINGS	4096
/* The stack in a partial sample.  This leaves a record room for the largest of its other fields. */
#define PMUTAP_MAX_STACK_COPY		(40 * SZ_1K)

#define PMUTAP_MIN_CYCLES	1000
#define PMUTAP_MIN_TIMER_NS	(10 * NSEC_PER_USEC)
#define PMUTAP_MIN_NMI_NS	(100 * NSEC_PER_USEC)
#define PMUTAP_MIN_WALL_NS	NSEC_PER_MSEC

/* Longer periods are cut to this, so that sums of a few cannot overflow. */
#define PMUTAP_MAX_PERIOD	(1ULL << 61)

#endif /* PMUTAP_BOUNDS_H */
