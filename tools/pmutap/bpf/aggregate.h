/* SPDX-License-Identifier: GPL-2.0-only */
/* For --aggregate: the BPF program that counts one event's samples by stack, and its maps. */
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

/*
 * Move the counted stacks to @merger, add their totals to @counts, and empty the maps.  The
 * event must be disabled.
 */
__must_check int aggregate_take(struct aggregate *aggregate, struct merger *merger,
				struct stack_counts *counts);
/*
 * If the program had to drop samples since the last call, give @fn a LOST_SAMPLES record
 * for them.
 */
void aggregate_report_loss(struct aggregate *aggregate, weighted_fn fn, void *context);

#endif
