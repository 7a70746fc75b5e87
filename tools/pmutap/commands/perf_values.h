/* SPDX-License-Identifier: GPL-2.0-only */
/* Where perf and pmutap have the same option, but not the same values for it. */
#ifndef PMUTAP_COMMANDS_PERF_VALUES_H
#define PMUTAP_COMMANDS_PERF_VALUES_H

#include <stdbool.h>

/* The first of the @keys of --sort that only perf has; or NULL. */
const char *sort_key_of_perfs(const char *keys);
/* Whether the value of --time is a slice, as in 10%/2, or several spans, which only perf takes. */
bool time_is_perfs(const char *text);
/*
 * The @value of the option with the long @name, as perf's @command has to be given it; or NULL
 * if nothing of it is left.  What perf lacks is appended to *@dropped.
 */
const char *value_for_perf(const char *command, const char *name, const char *value, const char **dropped);

#endif
