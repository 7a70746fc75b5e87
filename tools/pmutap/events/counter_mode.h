/* SPDX-License-Identifier: GPL-2.0-only */
/* Which way hardware events take to their counters: direct, or shared with the kernel's perf. */
#ifndef PMUTAP_EVENTS_COUNTER_MODE_H
#define PMUTAP_EVENTS_COUNTER_MODE_H

#include "events/backend.h"

#define COUNTERS_HELP \
	"      --counters WAY      direct (the module's driver), shared (the kernel's) or auto\n"

enum pmutap_counters option_counters(const char *text);

/*
 * Set the way that @backend will open @events, or end the program if it cannot
 * give the @wanted one.  @events is NULL if they are not known.  A run that is
 * @long_lived should not lock perf out.
 */
void counter_mode_choose(struct backend *backend, enum pmutap_counters wanted,
			 const struct spec_list *events, bool long_lived);

#endif
