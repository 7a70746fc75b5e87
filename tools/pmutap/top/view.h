/* SPDX-License-Identifier: GPL-2.0-only */
/* What `pmutap top` shows, on a terminal that it takes over or as plain lines. */
#ifndef PMUTAP_TOP_VIEW_H
#define PMUTAP_TOP_VIEW_H

#include "output/table.h"

struct view {
	bool plain;
	const char *title;
	const struct table *table;	/* NULL until there is one */
	bool has_total;
	size_t first_row;
	size_t max_rows;		/* when plain */
};

/*
 * Take over the terminal, unless the view is plain.  Messages on standard error are then
 * held back until the program exits.
 */
__must_check int view_open(const struct view *view);
/* Fails, without a message, if the reader of a plain view has gone. */
__must_check int view_draw(struct view *view);
void view_resize(void);
/* Deal with the keys that scroll, and return the next other key, or zero if none waits. */
int view_key(struct view *view);

#endif
