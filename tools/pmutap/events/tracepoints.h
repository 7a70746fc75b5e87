/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's tracepoints, as tracefs describes them. */
#ifndef PMUTAP_EVENTS_TRACEPOINTS_H
#define PMUTAP_EVENTS_TRACEPOINTS_H

#include "events/spec.h"
#include "util/bytes.h"

/* Why tracefs cannot be read, with the cure; NULL if it can. */
const char *tracefs_problem(void);

/* Call @fn with each "SYSTEM:NAME" that matches @pattern, a glob; returns how many did. */
size_t tracepoints_for_each(const char *pattern, void (*fn)(const char *name, void *context),
			    void *context);
/* Add the tracepoints that match @pattern to @list, as yet without names; returns how many. */
size_t tracepoints_add(struct spec_list *list, const char *pattern);

/* Append what a reader needs to print the fields of the tracepoints in @list, if it has any. */
void tracepoints_describe(const struct spec_list *list, struct bytes *out);

#endif
