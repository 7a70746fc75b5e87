/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_COMMANDS_HELP_H
#define PMUTAP_COMMANDS_HELP_H

#include <stdio.h>
#include <stdlib.h>

#include "commands/die.h"

/* For what getopt_long() leaves over: show @help for -h, or point at it. */
static inline __noreturn void help_or_refuse(int option, const char *command, const char *help)
{
	if (option != 'h')
		die_usage("`%s --help` lists the options", command);
	fputs(help, stdout);
	exit(EXIT_SUCCESS);
}

#endif
