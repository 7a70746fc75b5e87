/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the function that the user means by the argument of --callers or --callees. */
#ifndef PMUTAP_OUTPUT_FOCUS_H
#define PMUTAP_OUTPUT_FOCUS_H

#include "profile/profile.h"

/*
 * Replace *@text by the full name of the function that it means.  An exact match is best, then a
 * name that ends in *@text, and then one that contains it.  *@text stays as it is if nothing
 * matches.  If several functions match equally well, this lists them and fails.
 */
__must_check int focus_find(struct profile *profile, const char **text);

#endif
