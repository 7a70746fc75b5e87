/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The open events of a recording.  Samples and side-band records (names and
 * mappings) go to separate rings: the first can then be written out unread, and
 * a flood of them never costs a mapping.
 */
#ifndef PMUTAP_CAPTURE_SAMPLER_H
#define PMUTAP_CAPTURE_SAMPLER_H

#include "capture/sampling.h"
#include "events/interrupts.h"
#include "util/bytes.h"

/* An event as a reader should see it: one that made the side-band records too. */
struct sampled_event {
	const char *name;
	struct perf_event_attr attr;
	__u64 *ids;
	size_t nr_ids;
	bool follower;		/* in a group with the event before it */
};

struct sampler {
	struct backend backend;
	struct pmutap_session *samples;
	struct pmutap_session *sideband;
	struct bpf_filter *bpf;
	struct sampled_event *events;
	size_t nr_events;
	size_t ring_bytes;
	bool sees_kernel;
	enum source_kind interrupt;
	struct bytes tracing;		/* the formats of the tracepoints, if there are any */
};

/* Open and map everything, stopped, or end the program.  Says what it chose. */
void sampler_open(struct sampler *sampler, struct sampling *sampling, const struct target *target);
void sampler_close(struct sampler *sampler);

/* Start or stop @session, or end the program. */
void session_switch(struct pmutap_session *session, bool on);
/* The records that found no room in @session's rings; zero unless the backend counts_losses. */
uint64_t session_lost(struct pmutap_session *session);

#endif
