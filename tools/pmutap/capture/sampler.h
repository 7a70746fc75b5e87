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
#include "perfdata/description.h"
#include "util/bytes.h"

struct sampler {
	struct backend backend;
	struct pmutap_session *samples;
	struct pmutap_session *sideband;
	struct bpf_filter *bpf;
	struct sampled_event *events;	/* the first is shown as making the side band too */
	size_t nr_events;
	size_t ring_bytes;
	bool sees_kernel;
	enum source_kind interrupt;
	struct bytes tracing;		/* the formats of the tracepoints, if there are any */
};

/*
 * Open the events, disabled, and map their rings.  If @sampling names no event,
 * this picks one and tells the user.  Call sampler_close() even after a failure.
 */
__must_check int sampler_open(struct sampler *sampler, struct sampling *sampling,
			      const struct target *target);
void sampler_close(struct sampler *sampler);

/* The records that found no room in @session's rings; zero unless the backend counts_losses. */
uint64_t session_lost(struct pmutap_session *session);

#endif
