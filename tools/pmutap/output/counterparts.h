/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For --diff: finding the files and functions that are the same in two profiles, although
 * the two builds name them differently.
 */
#ifndef PMUTAP_OUTPUT_COUNTERPARTS_H
#define PMUTAP_OUTPUT_COUNTERPARTS_H

#include "profile/profile.h"

/*
 * Add aliases that give each such pair one name in a table.  Examples are the files app-1.0
 * and app-1.1, if they have their functions in common, and the functions parse.isra.0 and
 * parse.constprop.0.
 */
void find_counterparts(struct dict *aliases, struct profile *before, struct profile *after);

#endif
