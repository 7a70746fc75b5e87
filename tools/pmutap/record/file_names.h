/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Creating and renaming a recording's files.  With --switch-output or --overwrite a
 * recording is a "series" of files: each is written under the same name, and then put aside
 * under that name and a timestamp.
 */
#ifndef PMUTAP_RECORD_FILE_NAMES_H
#define PMUTAP_RECORD_FILE_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#include "util/macros.h"

struct files {
	const char *path;	/* "-" is standard output */
	bool series;		/* this is a series, so no other recorder may use the name */
	size_t limit;		/* the most files to keep aside; zero for no limit */
	char **kept;		/* those that this run put aside, oldest first */
	size_t nr_kept, capacity;

	/* private, and set only for a regular file: */
	char *base;		/* @path, or what it is a link to */
	char *current;		/* the name that the open file was given */
	int held;		/* a second descriptor of it, which outlasts the writer's */
};

/*
 * Open the next file.  Before the first, whatever @path held is renamed to
 * PATH.old.  Most failures to open the first file are reported here, and give a
 * status.  Any other leaves a negative errno in *@fd and returns zero, so that
 * the recorder can end the series as it does after a write error.
 */
__must_check int files_create(struct files *files, int *fd);
/* Give the finished file a name with the time in it.  Returns that, or NULL after a warning. */
const char *files_put_aside(struct files *files);
/* Leave the finished file where it is, and warn if that is not @path. */
void files_leave(struct files *files);

#endif
