/* SPDX-License-Identifier: GPL-2.0-only */
/* Which way hardware events take to their counters: direct, or shared with the kernel's perf. */
#ifndef PMUTAP_EVENTS_COUNTER_MODE_H
#define PMUTAP_EVENTS_COUNTER_MODE_H

#include "events/backend.h"

/*
 * Set the way that @backend will open @events, or end the program if it cannot
 * give the @wanted one.  @events is NULL if they are not known.  A run that is
 * @long_lived should not lock perf out.
 */
__must_check int counter_mode_choose(struct backend *backend, enum pmutap_counters wanted,
				     const struct spec_list *events, bool long_lived);

#endif
