/* SPDX-License-Identifier: GPL-2.0-only */
/* Ending the program, which only commands/ and main.c may do. */
#ifndef PMUTAP_COMMANDS_DIE_H
#define PMUTAP_COMMANDS_DIE_H

#include <stdlib.h>

#include "util/message.h"

/* Print an error and exit with EXIT_FAILURE. */
__printf(1, 2) __noreturn void die(const char *format, ...);
/* Print what is wrong with the command line and exit with EXIT_USAGE. */
__printf(1, 2) __noreturn void die_usage(const char *format, ...);

/* Exit if a function has returned a failing @status.  It has already told the user why. */
static inline void exit_if_failed(int status)
{
	if (status)
		exit(status);
}

#endif
