/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The BPF program that decides what becomes of each sample before it reaches a ring.  It is
 * a filter for --filter, the user's own program for --bpf, or an aggregator for
 * --aggregate, which counts the samples by stack and lets none through.
 *
 * Every function takes a NULL filter, for a recording without BPF, and then does nothing.
 */
#ifndef PMUTAP_BPF_BPF_FILTER_H
#define PMUTAP_BPF_BPF_FILTER_H

#include <pmutap.h>
#include <stdbool.h>

#include "bpf/counts.h"
#include "bpf/weighted.h"
#include "util/macros.h"

#define AGGREGATE_DEFAULT_STACKS	65536
#define AGGREGATE_MAX_STACKS	(1U << 20)

struct bpf_request {
	const char *filter;	/* an expression, or NULL */
	const char *object;	/* FILE or FILE:PROGRAM, or NULL */
	unsigned int stacks;	/* aggregate, with room for this many; or zero */
};

struct bpf_filter;

/*
 * Check the request, and load its program unless that depends on the event.  *@filter is NULL if
 * the request asks for nothing.  Call bpf_filter_free() even after a failure.
 */
__must_check int bpf_filter_new(const struct bpf_request *request, struct bpf_filter **filter);
void bpf_filter_free(struct bpf_filter *filter);

bool bpf_filter_aggregates(const struct bpf_filter *filter);

/* Call this for every event before it is opened, including the side-band event. */
__must_check int bpf_filter_adjust(const struct bpf_filter *filter, struct perf_event_attr *attr);

/* Call this for each sampling event before it is enabled.  @options may be NULL. */
__must_check int bpf_filter_attach(struct bpf_filter *filter, struct pmutap_session *session,
				   int event, const struct perf_event_attr *attr,
				   const struct pmutap_options *options);

/* The aggregator needs the mappings, so give it all the side-band records of the current file. */
void bpf_filter_note(struct bpf_filter *filter, const void *records, size_t size);
/*
 * Take the stacks counted so far out of the kernel, and add their totals to @counts.  The
 * events must be disabled.
 */
__must_check int bpf_filter_take(struct bpf_filter *filter, struct stack_counts *counts);
/*
 * As the file ends, give @fn one sample for each stack that was taken, and add to @counts.
 * Each sample has the time at which its stack was first seen, so the file must have no
 * FINISHED_ROUND record before them.  The events may be enabled again by now.
 */
void bpf_filter_flush(struct bpf_filter *filter, struct stack_counts *counts, weighted_fn fn,
		      void *context);

#endif
