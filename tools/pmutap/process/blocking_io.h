/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Output that may block, as to a pipe, while our signals are held and so cannot interrupt
 * it.  A slow reader is waited for.  A reader that takes nothing is given up on, but only
 * after the user has asked us to stop.
 */
#ifndef PMUTAP_PROCESS_BLOCKING_IO_H
#define PMUTAP_PROCESS_BLOCKING_IO_H

#include <stdio.h>
#include <sys/types.h>

#include "util/macros.h"

/* Create or empty @path, and open it for writing.  A FIFO blocks until it has a reader. */
__must_check int blocking_open(const char *path, mode_t mode, int *fd);
/* Like write(2), except that it fails with EINTR only if it has given up on the reader. */
ssize_t blocking_write(int fd, const void *data, size_t size);
/* A stdio stream that writes to @fd with blocking_write(). */
FILE *blocking_stream(int fd);
/* Like strerror(), except that EINTR is explained as having given up. */
const char *blocking_error(int error);

#endif
