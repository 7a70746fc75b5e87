/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of a recording's files. */
#ifndef PMUTAP_RECORD_FILES_H
#define PMUTAP_RECORD_FILES_H

#include <stddef.h>

struct files {
	const char *path;	/* "-" is standard output */
	size_t limit;		/* on the files that are put aside; zero for none */
	char **kept;		/* those that this run put aside, oldest first */
	size_t nr_kept, capacity;
};

/* Open @path for writing, or end the program.  What it held is kept as PATH.old. */
int files_create(const struct files *files);
/* Give the finished file a name with the time in it, and return that name. */
const char *files_put_aside(struct files *files);

#endif
