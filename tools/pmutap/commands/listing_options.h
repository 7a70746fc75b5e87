/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that report and waits share: how to print a table. */
#ifndef PMUTAP_COMMANDS_LISTING_OPTIONS_H
#define PMUTAP_COMMANDS_LISTING_OPTIONS_H

#include "commands/input.h"
#include "output/listing.h"

enum {
	OPT_LIMIT = OPT_FIRST_FREE,
	OPT_FULL_NAMES,
	OPT_TIMES,
	OPT_AFTER_LISTING,
};

/* Each command has words of its own for --limit. */
#define LISTING_HELP									\
	"  -t, --field-separator C  separate the fields with C, as in CSV\n"		\
	"      --full-names       keep the template arguments of long names\n"		\
	"      --times CLOCK      show times as relative, monotonic or realtime\n"

/* input_getopt(), with these options too. */
int listing_getopt(int argc, char **argv, const char *letters, const struct option *own);
/* Returns false if @option is none of those.  A bad argument ends the program. */
bool listing_option(struct listing *listing, int option, const char *argument);

#endif
