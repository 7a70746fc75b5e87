/* SPDX-License-Identifier: GPL-2.0-only */
/* The distinct stacks of a file, each with the sum of its periods. */
#ifndef PMUTAP_BPF_SUMS_H
#define PMUTAP_BPF_SUMS_H

#include "bpf/weighted.h"
#include "util/dict.h"

/* What stacks must share to be summed.  It has no padding. */
struct stack {
	const struct weighted_format *format;
	const void *thread;		/* stands for a thread under one of its names */
	__u64 ip, link;
	__u64 apart;			/* not zero if it must stay as BPF told it apart */
	__u16 nr_kernel, nr_user;
	__u32 in_user;
	__u64 frames[2 * MAX_DEPTH];
};

/* The first of the stacks, with the period and the samples of them all. */
struct sum {
	struct stack_key key;
	struct stack_tally tally;
};

#define NO_SUMS	DICT_OF(struct sum)

void sums_add(struct dict *sums, const struct stack *stack, const struct sum *part);
/* Move the periods of the rarest stacks to one stack for each thread. */
void sums_gather_rare(struct dict *sums);
/* Hand @fn a sample for each stack, and return their number. */
size_t sums_write(const struct dict *sums, weighted_fn fn, void *context);

#endif
