/* SPDX-License-Identifier: GPL-2.0-only */
/* All that a recording does for --call-graph table, beside opening its events. */
#ifndef PMUTAP_TABLES_TABLES_H
#define PMUTAP_TABLES_TABLES_H

#include "perfdata/description.h"
#include "tables/finisher.h"
#include "tables/server.h"

struct tables {
	struct table_server *server;	/* NULL on the kernel's perf */
	struct finisher *finisher;	/* NULL if no sample has a copy */

	/* private: */
	struct jobs jobs;
	struct event_list events;
};

/*
 * @device is the module's, or negative.  Samples of the @nr_events @events (see finisher_new())
 * will be finished; there may be none.  With @keep, new tables go in the build-id cache.
 * Call tables_free() even after a failure.
 */
__must_check int tables_new(struct tables **tables, int device, const struct sampled_event *events,
			    size_t nr_events, bool keep);
/* Accepts NULL. */
void tables_free(struct tables *tables);

/* Readable when tables_poll() has work.  Call that every few seconds in any case. */
int tables_fd(const struct tables *tables);
void tables_poll(struct tables *tables);
/* Finish every sample that is held.  It waits for their tables until @deadline, or Ctrl-C. */
void tables_settle(struct tables *tables, uint64_t deadline);

#endif
