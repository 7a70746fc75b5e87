/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files whose names the observed program chose.  The reader is often root, and another user
 * can put a FIFO, a device or a link at such a path at any moment.  To open or to read those,
 * or the files of /proc and /sys, can block, consume data or drive hardware.
 */
#ifndef PMUTAP_SYMBOLS_UNTRUSTED_H
#define PMUTAP_SYMBOLS_UNTRUSTED_H

#include <stdbool.h>
#include <stdio.h>

struct statfs;

/* Whether this is /proc, /sys or the like, whose files look regular but store no data. */
bool is_kernel_interface(const struct statfs *system);

/* The file if it is a regular one on a file system that stores data, or else NULL. */
FILE *open_regular(const char *path);
/* The same for a path in /tmp, which must not be another user's link; *@planted says if it is. */
FILE *open_unless_planted(const char *path, bool *planted);
/* As open_regular(), but /proc/kallsyms will do, by any path. */
FILE *open_kallsyms(const char *path);

/*
 * For libraries that open a file themselves: whether the absolute @path is such a file, and
 * only root and this user can make it lead elsewhere.
 */
bool is_settled_file(const char *path);

/* Have this mapping of a file read as zeroes, not kill us, where the file is cut short later. */
void survive_truncation(const void *start, size_t size);

#endif
