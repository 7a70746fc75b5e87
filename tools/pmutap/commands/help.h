/* SPDX-License-Identifier: GPL-2.0-only */
/* The end of every command's loop over its options. */
#ifndef PMUTAP_COMMANDS_HELP_H
#define PMUTAP_COMMANDS_HELP_H

#include <stdio.h>
#include <stdlib.h>

#include "commands/die.h"

/*
 * For an @option that the command has not dealt with.  If it is -h, show @help.  Otherwise
 * it is an error, so point the user to --help.  Both end the program.
 */
static inline __noreturn void help_or_refuse(int option, const char *command, const char *help)
{
	if (option != 'h')
		die_usage("for the options, run `%s --help`", command);
	fputs(help, stdout);
	exit(EXIT_SUCCESS);
}

#endif
