/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A worker is a process that samples by one event, and makes the profiles that it is asked for.  It
 * reads files that the observed programs chose, and remembers every process that it has met.  So it
 * may hang, crash or grow, and the server replaces it.
 */
#ifndef PMUTAP_SERVE_WORKER_H
#define PMUTAP_SERVE_WORKER_H

#include "capture/sampling.h"
#include "symbols/dso.h"

struct worker_settings {
	struct sampling sampling;
	struct target target;
	struct symbol_options symbols;
	bool on_demand;		/* the event runs only while a profile is wanted */
	uint64_t max_growth;	/* of its memory, beyond which it is worn */
};

/* Serve @socket until that is closed or the target has exited.  Returns the exit status. */
int worker_run(struct worker_settings *settings, int socket);

#endif
