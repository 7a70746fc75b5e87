/* SPDX-License-Identifier: GPL-2.0-only */
/* An event with its ring, and a tally of the records that were read from it. */
#ifndef SELFTESTS_SAMPLER_H
#define SELFTESTS_SAMPLER_H

#include "event.h"
#include "record.h"
#include "ring.h"

struct sampler {
	struct perf_event_attr attr;
	int fd;
	struct ring ring;
	__u64 samples;
	__u64 periods;		/* summed over the samples */
	__u64 lost;		/* summed over the LOST records */
	__u64 throttles;
	__u64 unthrottles;
};

/* Pages for some thousands of plain samples. */
#define RING_PAGES	64

void sampler_open(struct sampler *sampler, const struct perf_event_attr *attr,
		  pid_t pid, int cpu);
void sampler_open_with(struct sampler *sampler, const struct perf_event_attr *attr,
		       pid_t pid, int cpu, const struct pmutap_options *options,
		       size_t data_pages);
/* Take over an event that is already open. */
void sampler_attach(struct sampler *sampler, const struct perf_event_attr *attr,
		    int fd, size_t data_pages);
void sampler_close(struct sampler *sampler);

/* Consume and tally one record; @sample gets its fields or its sample id. */
const struct perf_event_header *sampler_next_record(struct sampler *sampler,
						    struct sample *sample);
bool sampler_next(struct sampler *sampler, struct sample *sample);
/* Consume everything, and return how many samples that was. */
__u64 sampler_drain(struct sampler *sampler);

#define for_each_sample(sampler, name) \
	for (struct sample name; sampler_next(sampler, &(name));)

/*
 * How every sampling test ends: stop the event, drain the ring, and say
 * whether the statistics balance and agree with what was read.
 */
bool sampler_balances(struct sampler *sampler);

#endif /* SELFTESTS_SAMPLER_H */
