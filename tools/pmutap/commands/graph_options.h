/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that export and diff share: how to draw a flame graph.  A bad one ends the program. */
#ifndef PMUTAP_COMMANDS_GRAPH_OPTIONS_H
#define PMUTAP_COMMANDS_GRAPH_OPTIONS_H

#include "commands/listing_options.h"
#include "output/export.h"

enum {
	OPT_TITLE = OPT_AFTER_LISTING,
	OPT_THREADS,
	OPT_REVERSE,
	OPT_ICICLE,
	OPT_MIN_WIDTH,
	OPT_ROWS,
	OPT_FOCUS,
	OPT_HIDE,
	OPT_AFTER_GRAPH,
};

#define GRAPH_HELP										\
	"      --title TEXT       the heading (the recorded command line)\n"			\
	"      --threads          keep threads of the same name apart\n"				\
	"\n"											\
	"Flame graphs; the first three apply to folded stacks too:\n"				\
	"      --reverse          start from the innermost frames, and go on to their callers\n"	\
	"      --focus FUNCTION   start from this function; a part of its name will do\n"	\
	"      --hide REGEX       leave out the frames whose function or file matches\n"		\
	"      --icicle           draw from the top down; also --inverted\n"			\
	"      --min-width WIDTH  leave out narrower frames: pixels, or a percentage (0.01%)\n"	\
	"      --depth N          show N rows until you zoom; by default all but thin towers\n"

extern const struct option graph_options[];

/* Returns false if @option is not one of those. */
bool graph_option(struct export *export, int option, const char *argument);
/* After the last option: refuse those that @write would ignore.  It is NULL for a table. */
void graph_check(const struct export *export, int (*write)(const struct export *export));
/* Once the profiles are read: make --focus the whole name of a function. */
void graph_find_focus(struct export *export);
/* Likewise: warn of each --hide that matches nothing. */
void graph_check_hidden(const struct export *export);

#endif
