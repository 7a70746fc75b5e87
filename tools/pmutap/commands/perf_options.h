/* SPDX-License-Identifier: GPL-2.0-only */
/* What to tell a user who gives one of perf's options, or commands, that pmutap lacks. */
#ifndef PMUTAP_COMMANDS_PERF_OPTIONS_H
#define PMUTAP_COMMANDS_PERF_OPTIONS_H

#include <getopt.h>

/*
 * getopt_long() has refused an option in @argv, with @letters and @names.  If that is one of
 * perf's, give the perf command that does what was asked, and end the program.
 */
void refer_option_to_perf(int argc, char **argv, const char *letters, const struct option *names);
/* The same if @argv starts with the name of one of perf's commands. */
void refer_command_to_perf(int argc, char **argv);

/* @word as a shell would have to be given it; interned, unless it is the same. */
const char *shell_word(const char *word);

#endif
