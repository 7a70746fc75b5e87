/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of a recording's files. */
#ifndef PMUTAP_RECORD_FILE_NAMES_H
#define PMUTAP_RECORD_FILE_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#include "util/macros.h"

struct files {
	const char *path;	/* "-" is standard output */
	bool series;		/* files may be put aside, so no other recorder may use the name */
	size_t limit;		/* on the files that are put aside; zero for none */
	char **kept;		/* those that this run put aside, oldest first */
	size_t nr_kept, capacity;

	/* private, and set only for a regular file: */
	char *base;		/* @path, or what it is a link to */
	char *current;		/* the name that the open file was given */
	int held;		/* another descriptor of it */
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
