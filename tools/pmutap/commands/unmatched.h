/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the names and ids in a filter that have selected nothing. */
#ifndef PMUTAP_COMMANDS_UNMATCHED_H
#define PMUTAP_COMMANDS_UNMATCHED_H

#include "profile/profile.h"

/* For a profile that has samples: warn of each such item.  @name is that of the recordings. */
void warn_of_unmatched(struct profile *profile, const char *name);
/* For one that --dsos or --symbols has left empty: the cause and the cure. */
const char *why_no_code_matches(struct profile *profile);

#endif
