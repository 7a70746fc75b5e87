/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Messages for the user, on standard error.  Each is a sentence without a
 * final newline, and is made safe for a terminal, so names may go in as they
 * are.  A newline in the format string starts an indented line.
 */
#ifndef PMUTAP_UTIL_MESSAGE_H
#define PMUTAP_UTIL_MESSAGE_H

#include <stdarg.h>

#include "util/macros.h"

__printf(1, 2) void pr_note(const char *format, ...);
__printf(1, 2) void pr_warning(const char *format, ...);
__printf(1, 2) void pr_error(const char *format, ...);

__printf(1, 0) void pr_verror(const char *format, va_list args);

/* The exit status for a command line that makes no sense. */
#define EXIT_USAGE	2

/*
 * Only commands/ and main.c end the process.  Any other function that can fail
 * is marked __must_check and returns a "status": zero, or else the exit status
 * that suits the failure, which it has already explained to the user.  A status
 * is never negative.  A negative result is an errno that nobody has reported.
 */

/* Print an error and return EXIT_FAILURE. */
__must_check __printf(1, 2) int fail(const char *format, ...);
/* Print what is wrong with the user's request and return EXIT_USAGE. */
__must_check __printf(1, 2) int fail_usage(const char *format, ...);

#endif
