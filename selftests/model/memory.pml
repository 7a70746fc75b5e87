/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Memory as weak as Arm's, for two CPUs.  A CPU performs the accesses of a
 * group in any order.  A barrier is nothing but the boundary between two groups,
 * so defining its name as 0 merges them.
 */

/* Two steps of one CPU: in program order with the barrier, in either order without. */
#define ORDERED(barrier, first, second)			\
	if						\
	:: true -> first; second			\
	:: !barrier -> second; first			\
	fi
