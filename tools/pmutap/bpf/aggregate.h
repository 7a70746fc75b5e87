/* SPDX-License-Identifier: GPL-2.0-only */
/* One event's stacks, counted in the kernel.  A failure ends the program. */
#ifndef PMUTAP_BPF_AGGREGATE_H
#define PMUTAP_BPF_AGGREGATE_H

#include <pmutap.h>

#include "bpf/counts.h"
#include "bpf/filter.h"

struct aggregate;

/* @id is one of the event's, for its samples to carry.  @flags are its PMUTAP_F_*. */
struct aggregate *aggregate_new(const struct filter *filter, unsigned int stacks,
				const struct perf_event_attr *attr, __u64 flags, __u64 id);
void aggregate_free(struct aggregate *aggregate);

/* The descriptor of the program to attach. */
int aggregate_program(const struct aggregate *aggregate);

/* See sieve_flush(). */
int aggregate_flush(struct aggregate *aggregate, struct stack_counts *counts, pmutap_record_fn fn,
		    void *context);

#endif
