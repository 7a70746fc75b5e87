/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that report and export share: which recordings to read, and which samples to keep. */
#ifndef PMUTAP_COMMANDS_INPUT_H
#define PMUTAP_COMMANDS_INPUT_H

#include <getopt.h>

#include "profile/profile.h"

/* Recordings that are added up; "-" is standard input. */
struct path_list {
	const char **paths;
	size_t count, capacity;
};

struct input {
	struct path_list recordings;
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
/*
 * Deal with one of the options that input_help lists.  Any other option, or a bad argument,
 * ends the program.
 */
void input_option(struct input *input, int option, const char *argument);
/* Take what follows the options, which may name recordings. */
void input_operands(struct input *input, int count, char **operands);

void path_list_add(struct path_list *list, const char *path);
bool path_list_has(const struct path_list *list, const char *path);

#endif
