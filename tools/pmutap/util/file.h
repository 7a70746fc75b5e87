/* SPDX-License-Identifier: GPL-2.0-only */
/* Whole files, those in /proc and /sys included. */
#ifndef PMUTAP_UTIL_FILE_H
#define PMUTAP_UTIL_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* The contents and a NUL, to be freed, or NULL with errno set.  @size may be NULL. */
char *read_file(const char *path, size_t *size);
/* The same, up to the first newline. */
char *read_line(const char *path);
/* The number that a file starts with, or @otherwise. */
long read_number(const char *path, long otherwise);

/* The directory @name in @parent, which must not be a link, or a negative errno. */
int open_directory(int parent, const char *name, bool create);

/* Returns 0 or a negative errno. */
int write_all(int fd, const void *data, size_t size);

#endif
