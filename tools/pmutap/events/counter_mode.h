/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether hardware events use direct counters, which the module programs itself, or shared
 * ones, which the kernel's perf driver programs for it.
 */
#ifndef PMUTAP_EVENTS_COUNTER_MODE_H
#define PMUTAP_EVENTS_COUNTER_MODE_H

#include "events/backend.h"

/*
 * Decide which counters @backend will use for @events, which is NULL if they are not known
 * yet.  This fails if the user @wanted a mode that cannot be had.  A @long_lived run
 * prefers shared counters, since on x86 direct ones lock perf out.
 */
__must_check int counter_mode_choose(struct backend *backend, enum pmutap_counters wanted,
				     const struct spec_list *events, bool long_lived);

#endif
