/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Messages for the user, on standard error.  Each is a sentence without a
 * final newline, and is made safe for a terminal, so names may go in as they
 * are.  A newline in the format string starts an indented line.
 */
#ifndef PMUTAP_UTIL_MESSAGE_H
#define PMUTAP_UTIL_MESSAGE_H

#include "util/macros.h"

__printf(1, 2) void pr_note(const char *format, ...);
__printf(1, 2) void pr_warning(const char *format, ...);
__printf(1, 2) void pr_error(const char *format, ...);

/* Report an error and exit with status 1. */
__printf(1, 2) __noreturn void die(const char *format, ...);
/* Report a bad command line and exit with EXIT_USAGE. */
__printf(1, 2) __noreturn void die_usage(const char *format, ...);

/* The exit status for a command line that makes no sense. */
#define EXIT_USAGE	2

#endif
