/* SPDX-License-Identifier: GPL-2.0-only */
/* The file behind an event's descriptor. */
#ifndef PMUTAP_ABI_FILE_H
#define PMUTAP_ABI_FILE_H

struct file;

/*
 * Makes a file with no event yet, or returns an ERR_PTR().  The caller stores the event
 * in its private data before installing it.  Releasing the file closes that event.
 */
struct file *pmutap_file_create(void);

/* A reference to the event file behind @fd, or ERR_PTR(-EBADF).  Its private data is the event. */
struct file *pmutap_file_get(int fd);

#endif /* PMUTAP_ABI_FILE_H */
