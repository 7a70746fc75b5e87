/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding out whether an event can be opened, by trying it on this process. */
#ifndef PMUTAP_EVENTS_PROBE_H
#define PMUTAP_EVENTS_PROBE_H

#include "events/backend.h"

/*
 * *@error gets zero if the event can be opened.  Otherwise it gets a negative
 * errno, and *@why an explanation to be freed.  Either way the result is zero;
 * these functions fail only if they cannot make the attempt.
 */
__must_check int probe_event(const struct backend *backend, const struct event_spec *spec,
			     int *error, char **why);
__must_check int probe_named(const struct backend *backend, const char *name, int *error,
			     char **why);

/* How many of a list's hardware events could be opened. */
struct trial {
	size_t served;
	int error;	/* of the first that was refused */
};

/* Try all of @events together, in their groups, on direct or on shared counters. */
__must_check int probe_counter_mode(const struct backend *backend, const struct spec_list *events,
				    enum pmutap_counters mode, struct trial *trial);

#endif
