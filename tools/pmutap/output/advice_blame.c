// SPDX-License-Identifier: GPL-2.0-only
/* Waits that --blame could not explain, but could from a wider recording. */
#include <string.h>

#include "output/adviser.h"
#include "output/units.h"
#include "profile/blame.h"

#define NOTABLE_PERCENT	10

void advise_on_blame(struct adviser *adviser)
{
	struct stack_walk walk = { .profile = adviser->profile, .event = adviser->event };
	uint64_t outside = 0;

	if (!adviser->profile->history)
		return;
	while (stack_walk_next(&walk)) {
		const char *leaf = walk.stack.frames[0]->name;

		if (!strcmp(leaf, BLAME_NO_HOLDER) || !strcmp(leaf, BLAME_OUTSIDER))
			outside += walk.entry->weight;
	}
	if (percent_of(outside, adviser->event->weight) >= NOTABLE_PERCENT)
		adviser_warn(adviser, percent_of(outside, adviser->event->weight), "the time is unexplained",
			     "the threads that woke these, or held their CPU, have no samples; record them too, with -a");
}
