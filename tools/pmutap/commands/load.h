/* SPDX-License-Identifier: GPL-2.0-only */
/* Read the recordings that a command was given. */
#ifndef PMUTAP_COMMANDS_LOAD_H
#define PMUTAP_COMMANDS_LOAD_H

#include "commands/input.h"

/* Add up @list, which has samples of a wanted event, or end the program saying why not. */
struct profile *load_profile(const struct input *input, const struct path_list *list);
/* The first event after @previous, which may be NULL, that is wanted and has samples. */
const struct event *next_wanted_event(const struct profile *profile, const struct event *previous);
/* For messages. */
const char *path_list_name(const struct path_list *list);

#endif
