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
/* Add the tracepoints that match @pattern to @list.  The caller gives them their names. */
__must_check int tracepoints_add(struct spec_list *list, const char *pattern);

/* Append what a reader needs to print the fields of the tracepoints in @list, if it has any. */
__must_check int tracepoints_describe(const struct spec_list *list, struct bytes *out);

#endif
