/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_ABI_FILE_H
#define PMUTAP_ABI_FILE_H

struct file;

/*
 * Returns an ERR_PTR() on failure.  The caller makes an event the private data
 * before it installs the file, whose release then closes that event.
 */
struct file *pmutap_file_create(void);

/* A reference to the event file behind @fd, or ERR_PTR(-EBADF).  Its private data is the event. */
struct file *pmutap_file_get(int fd);

#endif /* PMUTAP_ABI_FILE_H */
