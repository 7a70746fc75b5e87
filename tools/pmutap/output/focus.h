/* SPDX-License-Identifier: GPL-2.0-only */
/* From what the user typed to the function that is meant. */
#ifndef PMUTAP_OUTPUT_FOCUS_H
#define PMUTAP_OUTPUT_FOCUS_H

#include "profile/profile.h"

/*
 * The function whose name is @text, or else ends in it, or else holds it; NULL if there
 * is none.  If several fit as well, they are listed and the program ends.
 */
const char *focus_find(struct profile *profile, const char *text);

#endif
