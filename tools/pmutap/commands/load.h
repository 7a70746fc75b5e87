/* SPDX-License-Identifier: GPL-2.0-only */
/* Read the recordings that a command was given. */
#ifndef PMUTAP_COMMANDS_LOAD_H
#define PMUTAP_COMMANDS_LOAD_H

#include "commands/input.h"

/*
 * Sum the recordings in @list into one profile.  If they cannot be read, or have no sample
 * that the options select, say why and end the program.
 */
struct profile *load_profile(const struct input *input, const struct path_list *list);
/* Print what each recording in @list says of itself.  With @more, they are to be read again. */
void show_headers(const struct path_list *list, bool more);
/* The first event after @previous, which may be NULL, that is wanted and has samples. */
const struct event *next_wanted_event(const struct profile *profile, const struct event *previous);
/* The first of those that describes its waits, or NULL. */
const struct event *event_with_waits(const struct profile *profile);
/* A name for @list in messages, such as "perf.data with 2 more". */
const char *path_list_name(const struct path_list *list);

#endif
