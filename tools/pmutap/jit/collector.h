/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeping the names of generated code with the recording.  The collector is a process that reads
 * the maps and logs of the observed runtimes, and sends them back as records; this is the recorder's
 * side of it.  It is separate for the copier's reasons, and starts when a process first generates code.
 */
#ifndef PMUTAP_JIT_COLLECTOR_H
#define PMUTAP_JIT_COLLECTOR_H

#include "jit/collector_process.h"
#include "process/target.h"
#include "util/bytes.h"
#include "util/dict.h"

struct collector {
	uint64_t bytes;			/* of all the records that it has given */

	/* private: */
	struct collector_settings settings;
	const struct target *target;
	bool asks_jvms;
	pid_t pid;			/* zero until it starts */
	int socket;			/* -1 once it has gone */
	uint32_t syncs;
	struct dict watched;		/* by pid: whether it has been told of that process */
	struct dict said;
};

/* With @asks_jvms, a JVM that is one of @target's own processes is asked for its map. */
void collector_init(struct collector *collector, const struct collector_settings *settings,
		    const struct target *target, bool asks_jvms);
void collector_close(struct collector *collector);

/* Give it each side-band record, with its @time. */
void collector_note(struct collector *collector, const struct perf_event_header *record, uint64_t time);
/* Append the records that have come, without waiting. */
void collector_poll(struct collector *collector, struct bytes *out);
/* The same for all the code that exists now, waiting until @deadline.  With @ask, JVMs list it anew. */
void collector_sync(struct collector *collector, bool ask, uint64_t deadline, struct bytes *out);
/* A new file begins, which needs the code of the living processes again. */
void collector_restart(struct collector *collector);

#endif
