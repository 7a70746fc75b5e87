/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For --aggregate: encoding each counted stack as one sample, in the layout of its event,
 * with the sum of the periods as its weight.
 */
#ifndef PMUTAP_BPF_WEIGHTED_H
#define PMUTAP_BPF_WEIGHTED_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "bpf/maps.h"

/* The fields that a sum of samples can have. */
#define WEIGHTED_FIELDS								\
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |	\
	 PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |	\
	 PERF_SAMPLE_REGS_USER)

struct weighted_format {
	struct perf_event_attr attr;
	__u64 id;
	unsigned int depth;	/* the most kernel frames, and the most user frames */
	bool mark_cut;
	__u64 until;		/* when the counts were taken, on CLOCK_MONOTONIC */
};

struct weighted_record {
	struct perf_event_header header;
	__u64 words[2 * MAX_DEPTH + 128];	/* the frames; the registers and the rest */
};

typedef void (*weighted_fn)(const struct perf_event_header *record, void *context);

/* Build a PERF_RECORD_SAMPLE whose period is the stack's sum, followed by a struct perfdata_sum. */
void weighted_sample(struct weighted_record *record, const struct weighted_format *format,
		     const struct stack_key *key, const struct stack_tally *tally,
		     const __u64 *frames);

/* Build a PERF_RECORD_LOST_SAMPLES that has the current time. */
void weighted_loss(struct weighted_record *record, const struct weighted_format *format,
		   __u64 samples);

#endif
