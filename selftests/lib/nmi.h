/* SPDX-License-Identifier: GPL-2.0-only */
/* For the tests of sources that interrupt with an NMI. */
#ifndef SELFTESTS_NMI_H
#define SELFTESTS_NMI_H

#include "sampler.h"

/*
 * Under --icount QEMU runs the CPUs in turn, each until the next timer is due,
 * so a busy CPU starves all that come after it.  Even from the last CPU it holds
 * up, for a whole tick, a pacer whose turn ended before it had set its timer.  So
 * a load whose samples are counted has to give way.  An IPI does not end a turn
 * either, so give way after waking a pacer.
 */
void give_way(void);
void spin_politely(__u64 ns);

/*
 * Drains the sampler, calls @load, and gives the samples for each @period that this took.
 * It is the median of three, since the other CPU's work passes on the same clock.
 */
double samples_per_period(struct sampler *sampler, __u64 period, void (*load)(__u64 ns), __u64 ns);

/*
 * Moves to the last CPU and lets the kernel finish its background work.  From
 * now on, an NMI that nobody claims ends the guest.
 */
void prepare_for_nmis(void);

/* A CPU's figure in a row of /proc/interrupts, such as "NMI" or "LOC". */
__u64 interrupts_taken(const char *row, int cpu);

/* Runs the load of the irqs_off module on this thread. */
void run_irqs_off(unsigned int ms);

/**
 * struct irqs_off_tally - where the samples of that load fell
 * @off: percent in the function that runs with interrupts off, truly 30
 * @on: percent in the one that runs with them on, truly 70
 * @unlock: percent in the one that turns them on, truly none
 * @unwound: percent of @off whose chain holds its caller, and then user frames
 */
struct irqs_off_tally {
	double off;
	double on;
	double unlock;
	double unwound;
};

/* Stops and drains a sampler that has PERF_SAMPLE_CALLCHAIN. */
struct irqs_off_tally tally_irqs_off(struct sampler *sampler);

/* Two processes on this CPU pass a byte to and fro, for this long. */
void switch_often(__u64 ns);

#endif /* SELFTESTS_NMI_H */
