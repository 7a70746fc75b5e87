/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample once its thread and its stack are known. */
#ifndef PMUTAP_PROFILE_RESOLVED_SAMPLE_H
#define PMUTAP_PROFILE_RESOLVED_SAMPLE_H

#include "perfdata/event.h"
#include "perfdata/sample.h"
#include "symbols/machine.h"

/**
 * struct resolved_sample - what a stream hands to its consumers
 * @event: that took it; reports count it for @event->whole
 * @thread: its pid and tid, and the comm that it had at the time
 * @time: by the recording's clock, or zero if that was not recorded
 * @cpu: or -1 if that was not recorded
 * @state: an enum pmutap_thread_state for the wall clock, and otherwise zero
 * @method: how its user stack was recorded
 * @weight: its period, less any part of a wait that lies outside --time
 * @samples: how many it stands for; more than one after `record --aggregate`
 * @records: how many records it came from; one, unless the consumers only sum
 * @stack: numbers of locations, innermost first; see stack_frames()
 * @depth: of @stack, at least one
 */
struct resolved_sample {
	const struct event *event;
	const struct thread_label *thread;
	uint64_t time;
	int cpu;
	unsigned int state;
	enum walk_method method;
	uint64_t weight, samples, records;
	const uint32_t *stack;
	size_t depth;
};

/* @sample and its stack last only until this returns. */
typedef void resolved_sample_fn(void *context, const struct resolved_sample *sample);

#endif
