/* SPDX-License-Identifier: GPL-2.0-only */
/* Comparing two profiles, for `pmutap diff` and `pmutap report --diff`.  A failure ends the program. */
#ifndef PMUTAP_COMMANDS_COMPARE_H
#define PMUTAP_COMMANDS_COMPARE_H

#include "commands/input.h"
#include "output/listing.h"

struct comparison {
	struct profile *before, *after;
	struct dict aliases;		/* see find_counterparts() */
};

/* The later profile is that of @input's own recordings. */
void comparison_load(struct comparison *comparison, const struct input *input, const struct path_list *baseline);
/* The earlier profile's event for @event, and the *@unit that they have in common.  Warns of what may mislead. */
const struct event *comparison_match(const struct comparison *comparison, const struct event *event,
				     enum weight_unit *unit);
/* For a comparison of whole stacks: warn if only one of the events, @old and @event, has them. */
void comparison_check_chains(const struct comparison *comparison, const struct event *old, const struct event *event);
/* Give the advice for both profiles, and free them. */
void comparison_finish(struct comparison *comparison);

/* All of that, with a table for each event.  Returns the exit status. */
int compare_as_tables(const struct input *input, const struct path_list *baseline, const struct listing *listing,
		      struct table_layout *layout);

#endif
