/* SPDX-License-Identifier: GPL-2.0-only */
/* Events by the names that CPU vendors give them, from libpfm4. */
#ifndef PMUTAP_EVENTS_PFM_H
#define PMUTAP_EVENTS_PFM_H

#include <linux/perf_event.h>
#include <stdbool.h>

/* Whether libpfm4 is installed. */
bool pfm_available(void);
/* Set the type and configuration of @attr, if this CPU has an event @name. */
bool pfm_find(const char *name, struct perf_event_attr *attr);
/* Call @fn for each event of this CPU, and for each of its unit masks; false if it has none. */
bool pfm_for_each(void (*fn)(const char *name, const char *about, void *context), void *context);

#endif
