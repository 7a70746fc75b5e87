/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the advice_*.c files share.  Each of them looks at one event, and measures a problem
 * by the weight of the samples that have it.
 */
#ifndef PMUTAP_OUTPUT_ADVISER_H
#define PMUTAP_OUTPUT_ADVISER_H

#include "profile/profile.h"

struct adviser {
	struct profile *profile;
	const struct event *event;
	bool names_event;		/* several events are shown, so warnings name theirs */
	/* The causes given so far, so that none is repeated for each event. */
	struct dict said;
};

/* Warn "12% of WHAT: CAUSE", where @percent is the share. */
void adviser_warn(struct adviser *adviser, double percent, const char *what, const char *cause);
/* "self time" for a clock, and otherwise "Self". */
const char *adviser_self(const struct adviser *adviser);

void advise_on_names(struct adviser *adviser);
void advise_on_python(struct adviser *adviser);
void advise_on_blame(struct adviser *adviser);
void advise_on_stacks(struct adviser *adviser);
void advise_on_interrupts(struct adviser *adviser);

#endif
