/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that the readers share: which recordings to read, and which samples to keep. */
#ifndef PMUTAP_COMMANDS_INPUT_H
#define PMUTAP_COMMANDS_INPUT_H

#include <getopt.h>

#include "profile/profile.h"

#define DEFAULT_PATH	"perf.data"

/* Recordings that are added up; "-" is standard input. */
struct path_list {
	const char **paths;
	size_t count, capacity;
};

struct input {
	struct path_list recordings;
	struct profile_options options;
	bool blame;
	/* Unless NULL, it gets the samples too, once the recordings are known to be good. */
	struct sample_consumer *consumer;
	void (*on_stream)(void *context, struct sample_stream *stream);	/* with its context, beforehand */
	bool needs_waits, needs_date, needs_cgroups;	/* a recording without them is refused */
	bool may_be_empty;		/* one without samples is not */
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
	OPT_PYTHON,
	OPT_DEMANGLE,
	OPT_FIRST_FREE,
};

/* Print a command's own @help and that of these options, and end the program. */
__noreturn void show_input_help(const char *help);

/* getopt_long() over a command's own options and these. */
int input_getopt(int argc, char **argv, const char *letters, const struct option *own);
/*
 * Deal with one of these options.  Any other option, or a bad argument,
 * ends the program.
 */
void input_option(struct input *input, int option, const char *argument);
/* Take what follows the options, which may name recordings. */
void input_operands(struct input *input, int count, char **operands);

/* For --blame, which only some commands have. */
void input_blame(struct input *input);

#define BLAME_HELP \
	"      --blame            charge each wait to what its waker was doing (wall-clock)\n"

/* Add @path, or the files of the rotated series that has that name. */
void path_list_add(struct path_list *list, const char *path);
/* The same, but silently.  Returns whether there is such a file or series. */
bool path_list_find(struct path_list *list, const char *path);
bool recording_exists(const char *path);
bool path_list_has(const struct path_list *list, const char *path);

#endif
