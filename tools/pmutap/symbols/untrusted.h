/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Opening files whose names the observed program chose.  The reader often runs as root, and
 * another user can put a FIFO, a device or a link at such a path at any moment.  Opening or
 * reading one of those, or a file in /proc or /sys, can block, consume data or drive
 * hardware.
 */
#ifndef PMUTAP_SYMBOLS_UNTRUSTED_H
#define PMUTAP_SYMBOLS_UNTRUSTED_H

#include <stdbool.h>
#include <stdio.h>

struct statfs;

/* Whether this is /proc, /sys or the like, whose files look regular but store no data. */
bool is_kernel_interface(const struct statfs *system);

/* Open @path if it is a regular file on a file system that stores data.  Otherwise returns NULL. */
FILE *open_regular(const char *path);
/* The same for a @handle from O_PATH, which opens nothing.  It is closed here. */
FILE *open_handle(int handle);
/*
 * The same for a path in /tmp, where another user may have planted a link.  Such a link is
 * refused, and sets *@planted.
 */
FILE *open_unless_planted(const char *path, bool *planted);
/* Like open_regular(), but /proc/kallsyms is accepted too, by whatever path. */
FILE *open_kallsyms(const char *path);

/*
 * For libraries that insist on opening a file themselves.  Says whether open_regular()
 * would accept the absolute @path, and nobody but root and this user can make it lead
 * elsewhere.
 */
bool is_settled_file(const char *path);
/* The same, or there is nothing at @path and nobody else can put anything there. */
bool is_settled_or_absent(const char *path);

/*
 * If the file behind this mapping is truncated later, reading its lost pages gives zeroes
 * and not SIGBUS.
 */
void survive_truncation(const void *start, size_t size);

#endif
