/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling the user what a recording lacks: the recorder and every reader use the same words. */
#ifndef PMUTAP_OUTPUT_GAPS_H
#define PMUTAP_OUTPUT_GAPS_H

#include "profile/stream.h"

/* The percentage of its time that an event had no counter; zero if that is negligible. */
double gaps_off_counter(const struct perfdata_gap_counts *counts);
/* Warn of one event's gaps.  @weight is that of the samples that are there, or zero. */
void gaps_warn(const char *name, const struct perf_event_attr *attr, const struct gaps *gaps,
	       uint64_t weight);
/* Warn of those that concern every event; @all is their sum. */
void gaps_warn_common(const struct gaps *all);

/* Both, for @only or for all the events of @stream. */
void gaps_advise(const struct sample_stream *stream, const struct event *only);
/* For a title: " [missing: 43% multiplexed]", or "".  The result is interned. */
const char *gaps_brief(const struct sample_stream *stream, const struct event *event);
/* The samples of all events that found no room in a ring. */
uint64_t gaps_lost(const struct sample_stream *stream);

#endif
