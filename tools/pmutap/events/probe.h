/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding out whether an event can be had, by trying it on ourselves. */
#ifndef PMUTAP_EVENTS_PROBE_H
#define PMUTAP_EVENTS_PROBE_H

#include "events/backend.h"

/* Returns 0, or a negative errno and in *@why the cause, to be freed. */
int probe_event(const struct backend *backend, const struct event_spec *spec, char **why);
int probe_named(const struct backend *backend, const char *name, char **why);

/* How the hardware events of a list fared. */
struct trial {
	size_t served;
	int error;	/* of the first that was refused */
};

/* Try all of @events together, with their groups, on counters of one @way. */
struct trial probe_counter_mode(const struct backend *backend, const struct spec_list *events,
				enum pmutap_counters mode);

#endif
