/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample with a copy of its stack: taking it apart, and making an ordinary one of it. */
#ifndef PMUTAP_TABLES_PARTIAL_H
#define PMUTAP_TABLES_PARTIAL_H

#include "unwind/copy_walk.h"
#include "util/bytes.h"

struct partial {
	int pid, tid;
	uint64_t time;
	bool can_walk;			/* false without 64-bit user registers */
	struct copied_stack stack;
	size_t depth;			/* of its chain, up to the frame that has the copy */

	/* private: */
	const struct perf_event_header *record;
	uint64_t pc;			/* to start its user frames with, or zero */
	/* Offsets in @record.  The new frames go at @chain_end, and its fields resume at @rest. */
	size_t chain, chain_end, rest, end;
	size_t tail;			/* bytes at the record's end that are fields too */
};

/* @record, of an event that was opened with @attr, must outlive @partial.  False if malformed. */
bool partial_parse(struct partial *partial, const struct perf_event_attr *attr,
		   const struct perf_event_header *record);
/* Append the sample, without its copy and with @nr more @frames. */
void partial_finish(const struct partial *partial, const __u64 *frames, size_t nr, struct bytes *out);

/* Take from @attr what only makes the kernel's perf copy stacks, as its finished samples have it. */
void partial_finished_attr(struct perf_event_attr *attr);

#endif
