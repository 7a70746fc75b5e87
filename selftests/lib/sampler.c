// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "sampler.h"
#include "system.h"

void sampler_attach(struct sampler *sampler, const struct perf_event_attr *attr,
		    int fd, size_t data_pages)
{
	*sampler = (struct sampler) { .attr = *attr, .fd = fd };
	ring_map(&sampler->ring, fd, data_pages);
}

void sampler_open_with(struct sampler *sampler, const struct perf_event_attr *attr,
		       pid_t pid, int cpu, const struct pmutap_options *options,
		       size_t data_pages)
{
	struct perf_event_attr copy = *attr;

	sampler_attach(sampler, attr, event_open_with(&copy, pid, cpu, options), data_pages);
}

void sampler_open(struct sampler *sampler, const struct perf_event_attr *attr,
		  pid_t pid, int cpu)
{
	sampler_open_with(sampler, attr, pid, cpu, NULL, RING_PAGES);
}

void sampler_close(struct sampler *sampler)
{
	ring_unmap(&sampler->ring);
	must(close(sampler->fd));
}

const struct perf_event_header *sampler_next_record(struct sampler *sampler,
						    struct sample *sample)
{
	const struct perf_event_header *header = ring_next(&sampler->ring);

	if (!header)
		return NULL;
	if (header->type == PERF_RECORD_SAMPLE) {
		sample_parse(&sampler->attr, header, sample);
		sampler->samples += !(header->misc & PMUTAP_RECORD_MISC_NOTE);
		sampler->periods += sample->period;
		return header;
	}
	sample_id_parse(&sampler->attr, header, sample);
	if (header->type == PERF_RECORD_LOST)
		sampler->lost += ((const struct lost_record *)header)->lost;
	sampler->throttles += header->type == PERF_RECORD_THROTTLE;
	sampler->unthrottles += header->type == PERF_RECORD_UNTHROTTLE;
	return header;
}

bool sampler_next(struct sampler *sampler, struct sample *sample)
{
	const struct perf_event_header *header;

	do
		header = sampler_next_record(sampler, sample);
	while (header && header->type != PERF_RECORD_SAMPLE);
	return header;
}

__u64 sampler_drain(struct sampler *sampler)
{
	__u64 before = sampler->samples;
	struct sample sample;

	while (sampler_next(sampler, &sample))
		;
	return sampler->samples - before;
}

bool sampler_balances(struct sampler *sampler)
{
	event_disable(sampler->fd);
	sampler_drain(sampler);
	return stats_balance(sampler->fd, sampler->samples);
}
