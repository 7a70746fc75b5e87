/* SPDX-License-Identifier: GPL-2.0-only */
/* Which names in two profiles mean the same, although the builds spell them differently. */
#ifndef PMUTAP_OUTPUT_COUNTERPARTS_H
#define PMUTAP_OUTPUT_COUNTERPARTS_H

#include "profile/profile.h"

/*
 * Add to @aliases what gives counterparts one name in a table: app-1.0 and app-1.1 if they
 * have their functions in common, and parse.isra.0 and parse.constprop.0.
 */
void find_counterparts(struct dict *aliases, struct profile *before, struct profile *after);

#endif
