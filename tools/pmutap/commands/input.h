/* SPDX-License-Identifier: GPL-2.0-only */
/* What report and export share: which recording to read, and what to keep of it. */
#ifndef PMUTAP_COMMANDS_INPUT_H
#define PMUTAP_COMMANDS_INPUT_H

#include <getopt.h>

#include "profile/profile.h"

struct input {
	const char *path;	/* "-" for standard input; NULL for the default */
	const char *event;	/* NULL for all */
	struct profile_options options;
};

enum {
	OPT_PID = 256,
	OPT_TID,
	OPT_TIME,
	OPT_STATE,
	OPT_SYMFS,
	OPT_KALLSYMS,
	OPT_INLINE,
	OPT_NO_INLINE,
	OPT_NO_DEMANGLE,
	OPT_FIRST_FREE,
};

extern const char input_help[];

/* getopt_long() over a command's own options and those that input_help lists. */
int input_getopt(int argc, char **argv, const char *letters, const struct option *own);
/* Take one of the latter.  Any other, or a bad argument, ends the program. */
void input_option(struct input *input, int option, const char *argument);
/* Take what follows the options, which may name the file. */
void input_operands(struct input *input, int count, char **operands);

/* Read @path, which has samples of a wanted event, or end the program saying why not. */
struct profile *input_load(const struct input *input, const char *path);
/* The first event after @previous, which may be NULL, that is wanted and has samples. */
const struct event *input_next_event(const struct input *input, const struct profile *profile,
				     const struct event *previous);

#endif
