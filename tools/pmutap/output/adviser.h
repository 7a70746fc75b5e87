/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kinds of advice share.  Each looks at one event, and counts by weight. */
#ifndef PMUTAP_OUTPUT_ADVISER_H
#define PMUTAP_OUTPUT_ADVISER_H

#include "profile/profile.h"

struct adviser {
	struct profile *profile;
	const struct event *event;
	bool names_event;		/* since several are shown */
	struct dict said;		/* so that nothing is repeated for each event */
};

/* Warn "12% of WHAT: CAUSE", where @percent is the share. */
void adviser_warn(struct adviser *adviser, double percent, const char *what, const char *cause);
/* "self time" for a clock, and otherwise "Self". */
const char *adviser_self(const struct adviser *adviser);

void advise_on_names(struct adviser *adviser);
void advise_on_stacks(struct adviser *adviser);
void advise_on_interrupts(struct adviser *adviser);

#endif
