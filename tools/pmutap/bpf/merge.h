/* SPDX-License-Identifier: GPL-2.0-only */
/* Summing the counted stacks that differ only in where they are within a function. */
#ifndef PMUTAP_BPF_MERGE_H
#define PMUTAP_BPF_MERGE_H

#include "bpf/weighted.h"

/* For the stacks of one file. */
struct merger;

/* @attr is that of the event which the side-band records are filed under. */
struct merger *merger_new(const struct perf_event_attr *attr);
void merger_free(struct merger *merger);

/* Take any record of the file, to learn what was mapped where, and when. */
void merger_note(struct merger *merger, const struct perf_event_header *record);
/* Keeps a copy of all but @format. */
void merger_add(struct merger *merger, const struct weighted_format *format,
		const struct stack_key *key, const struct stack_tally *tally, const __u64 *frames);
/* Hand @fn a sample for each sum, and return their number.  This reads symbols, which is slow. */
size_t merger_flush(struct merger *merger, weighted_fn fn, void *context);

#endif
