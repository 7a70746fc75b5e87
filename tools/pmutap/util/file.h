/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading and writing whole files, including those in /proc and /sys. */
#ifndef PMUTAP_UTIL_FILE_H
#define PMUTAP_UTIL_FILE_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Returns the contents with a NUL after them, to be freed, or NULL with errno set.  @size
 * may be NULL.
 */
char *read_file(const char *path, size_t *size);
/* The same, up to the first newline. */
char *read_line(const char *path);
/* The number that a file starts with, or @otherwise. */
long read_number(const char *path, long otherwise);

/*
 * Open the directory @name in @parent, without following a link.  Returns a descriptor or a
 * negative errno.
 */
int open_directory(int parent, const char *name, bool create);

/* Returns 0 or a negative errno. */
int write_all(int fd, const void *data, size_t size);

#endif
