/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A history is the consumer of a stream that keeps every sample, and the waits that they tell of.
 * It keeps those that the filter rejects too, since one thread's wait is explained by other
 * threads' samples.  So its size follows their number, unlike a profile's.
 */
#ifndef PMUTAP_PROFILE_HISTORY_H
#define PMUTAP_PROFILE_HISTORY_H

#include "profile/stream.h"

/* As in struct resolved_sample.  Equal stacks have one address. */
struct kept_stack {
	const uint32_t *locations;
	size_t depth;
};

struct wait {
	const struct event *event;		/* a whole; see join.h */
	const struct thread_label *thread;	/* NULL if only its waker's sample is there */
	const struct kept_stack *stack;
	struct pmutap_wait_info info;		/* from its latest sample */
	uint64_t seen_until;			/* the time of that */
	uint64_t weight;			/* of its samples, as far as the filter keeps them */
	int cpu;				/* where the thread ran next */
	unsigned int python_flags;

	struct pmutap_waker waker;		/* its size is zero if that was not recorded */
	const struct thread_label *waker_thread;
	const struct kept_stack *waker_stack;
	int cause;				/* for cause.c */
};

/* A sample.  The fields are as in struct resolved_sample. */
struct moment {
	const struct event *event;		/* a whole */
	const struct thread_label *thread;
	const struct kept_stack *stack;
	struct wait *wait;			/* or NULL */
	uint64_t until, period, weight, samples, records;
	int cpu;
	uint8_t state, method;
	bool waiting;
	uint8_t python_flags;
};

struct history {
	struct moment *moments;
	size_t count;
	struct dict waits;			/* struct wait */

	/* private: */
	size_t capacity;
	struct dict stacks;
	struct sample_consumer consumer;
};

#define for_each_moment(at, history) \
	for (const struct moment *at = (history)->moments; at && at < (history)->moments + (history)->count; at++)

/* Call this before @stream has its first record. */
struct history *history_new(struct sample_stream *stream);
/* @history may be NULL. */
void history_free(struct history *history);

const struct kept_stack *history_keep_stack(struct history *history, const uint32_t *locations,
					    size_t depth);

/* The time that @wait spent in @state, as far as the recording tells. */
struct time_span wait_part(const struct wait *wait, enum pmutap_thread_state state);
/* The time that @moment stands for.  Only a wait's is more than an instant. */
struct time_span moment_span(const struct moment *moment);

static inline bool same_thread(const struct moment *a, const struct moment *b)
{
	return a->thread->tid == b->thread->tid && a->thread->pid == b->thread->pid;
}

/*
 * The moments of @event that the filter keeps, each thread's together and in order of time.
 * The threads are in the order of their first moments.  Free the array, which ends with NULL.
 */
const struct moment **history_by_thread(const struct history *history, const struct event *event);

#endif
