/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For --aggregate: merging the counted stacks that differ only in which instruction of a
 * function was interrupted.
 */
#ifndef PMUTAP_BPF_MERGE_H
#define PMUTAP_BPF_MERGE_H

#include "bpf/weighted.h"

/* A merger serves one perf.data. */
struct merger;

/* @attr is that of the first event, whose layout the side-band records have. */
struct merger *merger_new(const struct perf_event_attr *attr);
void merger_free(struct merger *merger);

/*
 * Give it each of the file's side-band records, from which it learns what was mapped where,
 * and when.
 */
void merger_note(struct merger *merger, const struct perf_event_header *record);
/* Add a counted stack.  Everything but @format is copied. */
void merger_add(struct merger *merger, const struct weighted_format *format,
		const struct stack_key *key, const struct stack_tally *tally, const __u64 *frames);
/*
 * Merge the stacks, give @fn one sample for each that remains, and return their number.
 * This reads symbols, which is slow.
 */
size_t merger_flush(struct merger *merger, weighted_fn fn, void *context);

#endif
