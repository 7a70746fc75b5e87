/* SPDX-License-Identifier: GPL-2.0-only */
/* One event's stacks, counted in the kernel.  A failure ends the program. */
#ifndef PMUTAP_BPF_AGGREGATE_H
#define PMUTAP_BPF_AGGREGATE_H

#include <pmutap.h>

#include "bpf/counts.h"
#include "bpf/merge.h"
#include "bpf/predicate.h"

struct aggregate;

/*
 * Load the program and its maps.  @id is one of the event's ids, which its samples will carry,
 * and @flags are its PMUTAP_F_*.  Returns NULL after printing an error.
 */
struct aggregate *aggregate_new(const struct predicate *predicate, unsigned int stacks,
				const struct perf_event_attr *attr, __u64 flags, __u64 id);
void aggregate_free(struct aggregate *aggregate);

/* The descriptor of the program to attach. */
int aggregate_program(const struct aggregate *aggregate);

/* With the event disabled: move the stacks to @merger, add to @counts, and start afresh. */
__must_check int aggregate_take(struct aggregate *aggregate, struct merger *merger,
				struct stack_counts *counts);
/* Hand @fn a record of the samples that were missing from those, if any were. */
void aggregate_report_loss(struct aggregate *aggregate, weighted_fn fn, void *context);

#endif
