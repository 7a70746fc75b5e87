/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The filter is the BPF program between a recording's events and its rings:
 * what --filter, --bpf and --aggregate ask for.  A failure ends the program
 * with a message.  Every call takes NULL for "no filter", and then does nothing.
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

/* For every event of the session, the tracking one too, before it is opened. */
__must_check int bpf_filter_adjust(const struct bpf_filter *filter, struct perf_event_attr *attr);

/* For each sampling event, before it is enabled.  @options may be NULL. */
__must_check int bpf_filter_attach(struct bpf_filter *filter, struct pmutap_session *session,
				   int event, const struct perf_event_attr *attr,
				   const struct pmutap_options *options);

/* Show it the side-band records of the current file, all of them. */
void bpf_filter_note(struct bpf_filter *filter, const void *records, size_t size);
/* With the events disabled: take out the stacks counted so far, and add to @counts. */
__must_check int bpf_filter_take(struct bpf_filter *filter, struct stack_counts *counts);
/*
 * End the file: hand @fn one sample for each stack taken, and add to @counts.
 * Each sample has the time at which its stack was first seen, so the file must
 * have no FINISHED_ROUND record before them.  The events may be running again.
 */
void bpf_filter_flush(struct bpf_filter *filter, struct stack_counts *counts, weighted_fn fn,
		      void *context);

#endif
