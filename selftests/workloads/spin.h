/* SPDX-License-Identifier: GPL-2.0-only */
/* Using a known amount of CPU time, in a function whose name is known. */
#ifndef WORKLOADS_SPIN_H
#define WORKLOADS_SPIN_H

#include <stdlib.h>
#include <time.h>

/* A function that keeps its name, its frame and its place in the call chain. */
#define NAMED	__attribute__((noipa, optimize("no-optimize-sibling-calls")))

/* Long enough that looking at the clock after it takes no share worth counting. */
static __always_inline void spin_briefly(void)
{
	for (int i = 0; i < 100000; i++)
		__asm__ volatile("");
}

static inline double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static __always_inline void spin_for(double ms)
{
	double end = cpu_ms() + ms;

	do
		spin_briefly();
	while (cpu_ms() < end);
}

static inline double argument(int argc, char **argv, int index, double otherwise)
{
	return index < argc ? atof(argv[index]) : otherwise;
}

#endif
