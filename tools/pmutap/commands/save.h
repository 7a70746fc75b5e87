/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing an export where the user wants it.  A failure ends the program. */
#ifndef PMUTAP_COMMANDS_SAVE_H
#define PMUTAP_COMMANDS_SAVE_H

#include "commands/input.h"
#include "output/export.h"

/* Here and below, a @path of NULL is standard output. */
void refuse_to_overwrite(const struct path_list *recordings, const char *path);
void write_export(struct export *export, int (*write)(const struct export *export), const char *path);

#endif
