/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The open events of a recording, and their rings.  Samples and side-band records (threads'
 * names and mappings) go to separate rings.  So most samples can be written to the file
 * without being parsed, and a flood of samples never causes a mapping to be lost.
 */
#ifndef PMUTAP_CAPTURE_SAMPLER_H
#define PMUTAP_CAPTURE_SAMPLER_H

#include "capture/sampling.h"
#include "events/interrupts.h"
#include "perfdata/description.h"
#include "tables/tables.h"
#include "util/bytes.h"

struct sampler {
	struct backend backend;
	struct pmutap_session *samples;
	struct pmutap_session *sideband;
	struct bpf_filter *bpf;
	struct tables *tables;		/* NULL unless call chains are walked by them */
	struct finisher *finisher;	/* theirs, or NULL */
	struct translator *translator;	/* likewise; NULL unless Python's frames are read */
	/* As a reader should see them, with the first one making the side-band records too. */
	struct sampled_event *events;
	size_t nr_events;
	size_t ring_bytes;
	bool sees_kernel;
	bool reads_python;
	bool spares_jvms;		/* see struct sampling */
	bool light;			/* its wall clock does not scan */
	bool has_notes;			/* see perfdata/note.h */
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

/*
 * The number of records that found no room in @session's rings.  It is zero if the backend
 * does not count losses.
 */
uint64_t session_lost(struct pmutap_session *session);

#endif
