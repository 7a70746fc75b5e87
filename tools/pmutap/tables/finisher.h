/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finishing the call chains of samples that carry a copy of their stack: the module's partial
 * samples, and all of those from the kernel's perf.  A sample is held until the side-band
 * records before it have been seen and its tables have come.  It then goes on as an ordinary one.
 */
#ifndef PMUTAP_TABLES_FINISHER_H
#define PMUTAP_TABLES_FINISHER_H

#include <pmutap/walker.h>

#include "perfdata/event.h"
#include "tables/jobs.h"
#include "util/bytes.h"

#define MAX_FINISHED_DEPTH	1024

struct finisher;

/* How the chains of the finished samples end, by enum pmutap_cut. */
struct finished_counts {
	uint64_t by_cut[PMUTAP_NR_CUTS];
};

/* @events must outlive it.  They have the fields that the rings have, and the depth to finish to. */
struct finisher *finisher_new(struct jobs *jobs, const struct event_list *events);
/* After jobs_close(). */
void finisher_free(struct finisher *finisher);

/* Give it each side-band record. */
void finisher_note(struct finisher *finisher, const struct perf_event_header *record);
/* Whether a record from a ring of samples has to go through finisher_hold(). */
bool finisher_wants(const struct finisher *finisher, const struct perf_event_header *record);
void finisher_hold(struct finisher *finisher, const struct perf_event_header *record);
/* Call this after each pass over all the rings. */
void finisher_end_pass(struct finisher *finisher);
/* The samples that are finished.  The caller takes them, and sets the size to zero. */
struct bytes *finisher_output(struct finisher *finisher);

/*
 * Whether a FINISHED_ROUND may follow the output so far.  It promises that no sample is to come
 * that is older than the previous one.  If this returns true, one is taken to be written.
 */
bool finisher_end_round(struct finisher *finisher);
/* No more records will come for those that it holds.  Returns whether some wait for a table. */
bool finisher_flush(struct finisher *finisher);
/* Finish those as far as can be done now. */
void finisher_give_up(struct finisher *finisher);
/* It holds none, and the next side-band records describe every process afresh. */
void finisher_restart(struct finisher *finisher);

const struct finished_counts *finisher_counts(const struct finisher *finisher);

#endif
