/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Telling the user what a recording lacks (perfdata/gaps.h).  The recorder and the commands
 * that read a file all use these, so they say it in the same words.
 */
#ifndef PMUTAP_OUTPUT_GAPS_H
#define PMUTAP_OUTPUT_GAPS_H

#include "profile/stream.h"

/* The percentage of its time that an event had no counter; zero if that is negligible. */
double gaps_off_counter(const struct perfdata_gap_counts *counts);
/*
 * Warn of one event's gaps.  @weight is that of its recorded samples, or zero if that is
 * not known.
 */
void gaps_warn(const char *name, const struct perf_event_attr *attr, const struct gaps *gaps,
	       uint64_t weight);
/*
 * Warn of the gaps that affect every event.  @all is the sum of all the events' gaps, and
 * @prefix starts each warning.
 */
void gaps_warn_common(const char *prefix, const struct gaps *all);

/*
 * Give both kinds of warning, for the event @only, or for all the events of @stream if that
 * is NULL.  They name the recording as @label, unless that is NULL.
 */
void gaps_advise(const struct sample_stream *stream, const struct event *only, const char *label);
/* A summary for a title, such as " [gaps: 43% multiplexed out]", or "".  The result is interned. */
const char *gaps_brief(const struct sample_stream *stream, const struct event *event);
/* The samples of all events that found no room in a ring. */
uint64_t gaps_lost(const struct sample_stream *stream);

#endif
