/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the function that the user means by the argument of --callers or --callees. */
#ifndef PMUTAP_OUTPUT_FOCUS_H
#define PMUTAP_OUTPUT_FOCUS_H

#include "profile/profile.h"

/*
 * Replace *@text by the full name of the function that it means, among the stacks of @event or, with
 * NULL, of all events.  An exact match is best, then a
 * name that ends in *@text, and then one that contains it.  *@found says whether anything
 * matches.  If several functions match equally well, this lists them and fails.
 */
__must_check int focus_find(struct profile *profile, const struct event *event, const char **text,
			    bool *found);
/* For a message that nothing matches @text: " (the nearest is 'NAME')" if it may be a misspelling, or else "". */
const char *focus_nearest(struct profile *profile, const struct event *event, const char *text);

#endif
