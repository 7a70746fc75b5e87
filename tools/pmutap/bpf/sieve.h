/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The sieve is the BPF program between a recording's events and its rings:
 * what --filter, --bpf and --aggregate ask for.  A failure ends the program
 * with a message.  Every call takes NULL for "no sieve", and then does nothing.
 */
#ifndef PMUTAP_BPF_SIEVE_H
#define PMUTAP_BPF_SIEVE_H

#include <pmutap.h>
#include <stdbool.h>

#include "bpf/counts.h"

#define SIEVE_DEFAULT_STACKS	65536
#define SIEVE_MAX_STACKS	(1U << 20)

struct sieve_request {
	const char *filter;	/* an expression, or NULL */
	const char *object;	/* FILE or FILE:PROGRAM, or NULL */
	unsigned int stacks;	/* aggregate, with room for this many; or zero */
};

struct sieve;

/* Check the request.  Returns NULL if it asks for nothing. */
struct sieve *sieve_new(const struct sieve_request *request);
void sieve_free(struct sieve *sieve);

bool sieve_aggregates(const struct sieve *sieve);

/* For every event of the session, the tracking one too, before it is opened. */
void sieve_adjust(const struct sieve *sieve, struct perf_event_attr *attr);

/* For each sampling event, before it is enabled.  @options may be NULL. */
void sieve_attach(struct sieve *sieve, struct pmutap_session *session, int event,
		  const struct perf_event_attr *attr, const struct pmutap_options *options);

/*
 * With the events disabled: hand @fn one sample for each stack counted so far,
 * add to @counts, and start afresh.  Each sample has the time at which its stack
 * was first seen, so a file that takes them must have no FINISHED_ROUND record
 * before them.  Returns what @fn stopped with.
 */
int sieve_flush(struct sieve *sieve, struct stack_counts *counts, pmutap_record_fn fn,
		void *context);

#endif
