/* SPDX-License-Identifier: GPL-2.0-only */
/* What to tell a user who gives one of perf's options, or commands, that pmutap lacks. */
#ifndef PMUTAP_COMMANDS_PERF_OPTIONS_H
#define PMUTAP_COMMANDS_PERF_OPTIONS_H

#include <getopt.h>
#include <stddef.h>

/* Keep the command line, and the command's options, before getopt_long() reorders it.  Only the first call counts. */
void remember_command_line(int argc, char **argv, const char *letters, const struct option *names);
/*
 * getopt_long() has refused an option in @argv.  If that is one of perf's, give the perf
 * command that does what was asked, and end the program.
 */
void refer_option_to_perf(char **argv);
/* The same for @what, a value that only perf takes, unless perf's command has no option of that long @name. */
void refer_value_to_perf(const char *name, const char *what);
/* The same if @argv starts with the name of one of perf's commands. */
void refer_command_to_perf(int argc, char **argv);

/* What follows "perf reads the same file" in a message, where there are @count files. */
const char *one_file_at_a_time(size_t count);
/* @word as a shell would have to be given it; interned, unless it is the same. */
const char *shell_word(const char *word);

#endif
