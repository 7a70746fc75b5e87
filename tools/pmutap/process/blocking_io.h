/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Output that may block, such as a pipe, while signals are held.  A slow reader
 * is waited for; one that takes nothing is given up after a request to stop.
 */
#ifndef PMUTAP_PROCESS_BLOCKING_IO_H
#define PMUTAP_PROCESS_BLOCKING_IO_H

#include <stdio.h>
#include <sys/types.h>

#include "util/macros.h"

/* Create or empty @path, and open it for writing.  A FIFO blocks until it has a reader. */
__must_check int blocking_open(const char *path, mode_t mode, int *fd);
/* As write(2); it fails with EINTR only if it has given up. */
ssize_t blocking_write(int fd, const void *data, size_t size);
/* A stream that writes in that way. */
FILE *blocking_stream(int fd);
/* strerror(), but for what EINTR means here. */
const char *blocking_error(int error);

#endif
