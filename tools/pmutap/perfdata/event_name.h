/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of events, as perf spells them.  All results are interned. */
#ifndef PMUTAP_PERFDATA_EVENT_NAME_H
#define PMUTAP_PERFDATA_EVENT_NAME_H

#include <linux/perf_event.h>
#include <stdbool.h>

/* perf's name for @attr, for a recording that does not name its events. */
const char *event_default_name(const struct perf_event_attr *attr);
/*
 * On a machine with several kinds of core, perf opens an event once for each.  This is the
 * name that they share: "cycles:u" for "cpu_atom/cycles/u".  Any other name stays as it is.
 */
const char *event_common_name(const char *name, const struct perf_event_attr *attr);
/* Whether @wanted is @name, with or without its PMU and modifiers. */
bool event_name_matches(const char *name, const char *wanted);

#endif
