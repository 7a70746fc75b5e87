/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding out whether an event can be had, by trying it on ourselves. */
#ifndef PMUTAP_RECORD_PROBE_H
#define PMUTAP_RECORD_PROBE_H

#include "record/backend.h"

/* Returns 0, or a negative errno and in *@why the cause, to be freed. */
int probe_event(const struct backend *backend, const struct event_spec *spec, char **why);
int probe_named(const struct backend *backend, const char *name, char **why);

#endif
