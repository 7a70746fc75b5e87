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
 * @until: the end of the time that it stands for: @time, or when a blocked thread was woken
 * @cpu: or -1 if that was not recorded
 * @state: an enum pmutap_thread_state for the wall clock, and otherwise zero
 * @method: how its user stack was recorded
 * @waiting: its innermost frames are those of a wait, and not of work
 * @python_flags: PMUTAP_PYTHON_*, from struct pmutap_python_stack
 * @period: zero in a note; see perfdata/note.h
 * @weight: its period, less any part of a wait that lies outside --time
 * @samples: how many it stands for; more than one after `record --aggregate`
 * @records: how many records it came from; one, unless the consumers only sum
 * @stack: numbers of locations, innermost first; see stack_frames()
 * @depth: of @stack, at least one
 * @ip: the address of the instruction
 * @address: that of the data, or zero
 * @raw: a tracepoint's fields, not aligned; or NULL
 * @raw_size: their bytes
 * @wait: what the module says of the thread's wait, or NULL
 * @waker: in the note of a waker, or NULL
 */
struct resolved_sample {
	const struct event *event;
	const struct thread_label *thread;
	uint64_t time, until;
	int cpu;
	unsigned int state;
	enum walk_method method;
	bool waiting;
	unsigned int python_flags;
	uint64_t period, weight, samples, records;
	const uint32_t *stack;
	size_t depth;
	uint64_t ip, address;
	const void *raw;
	size_t raw_size;
	const struct pmutap_wait_info *wait;
	const struct pmutap_waker *waker;
};

/* @sample and its stack last only until this returns. */
typedef void resolved_sample_fn(void *context, const struct resolved_sample *sample);

#endif
