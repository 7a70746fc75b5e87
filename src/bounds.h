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
/* Counters that one task or CPU may have for one CPU; they are walked with interrupts off. */
#define PMUTAP_MAX_PER_LIST	256

/* Shared events without privilege among them; each looks through all of perf's for the task. */
#define PMUTAP_MAX_SHARED_PER_LIST 32
/* Those that one such user may hold.  Perf copies them at a fork, and charges that to nobody. */
#define PMUTAP_MAX_SHARED_PER_USER (PMUTAP_MAX_SHARED_PER_LIST + 8 * nr_cpu_ids)

/* Wall clocks on one task or CPU, for one CPU; one switch may have to sample for all. */
#define PMUTAP_MAX_WALL_PER_LIST 4

/* Waiting threads' stacks that the wall clock keeps for all users without privilege. */
#define PMUTAP_MAX_SAVED_STACK_BYTES	SZ_64M

#define PMUTAP_MIN_CYCLES	1000
#define PMUTAP_MIN_TIMER_NS	(10 * NSEC_PER_USEC)
#define PMUTAP_MIN_NMI_NS	(100 * NSEC_PER_USEC)
#define PMUTAP_MIN_WALL_NS	NSEC_PER_MSEC

/* Longer periods are cut to this, which leaves the arithmetic room. */
#define PMUTAP_MAX_PERIOD	(1ULL << 61)

#endif /* PMUTAP_BOUNDS_H */
