/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For --aggregate: the distinct stacks of one perf.data, each with the sum of its samples'
 * periods.
 */
#ifndef PMUTAP_BPF_SUMS_H
#define PMUTAP_BPF_SUMS_H

#include "bpf/weighted.h"
#include "util/dict.h"

/* What stacks must share to be summed.  It has no padding. */
struct stack {
	const struct weighted_format *format;
	const void *thread;		/* stands for a thread under one of its names */
	__u64 ip, link;
	__u64 apart;			/* BPF's hash if the stack must not be merged; or zero */
	__u16 nr_kernel, nr_user;
	__u32 in_user;
	__u64 frames[2 * MAX_DEPTH];
};

/* The first stack that was added, with the period and the samples of all that were added to it. */
struct sum {
	struct stack_key key;
	struct stack_tally tally;
};

#define NO_SUMS	DICT_OF(struct sum)

void sums_add(struct dict *sums, const struct stack *stack, const struct sum *part);
/*
 * Replace the rarest stacks by a single "[rare stacks]" for each thread, which gets their
 * periods.
 */
void sums_gather_rare(struct dict *sums);
/* Hand @fn a sample for each stack, and return their number. */
size_t sums_write(const struct dict *sums, weighted_fn fn, void *context);

#endif
