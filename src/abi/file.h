/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_ABI_FILE_H
#define PMUTAP_ABI_FILE_H

struct file;
struct pmutap_event;

/* From here on the file's release closes @event.  An ERR_PTR() on failure. */
struct file *pmutap_file_create(struct pmutap_event *event);

/* A reference to the event file behind @fd, or ERR_PTR(-EBADF).  Its private data is the event. */
struct file *pmutap_file_get(int fd);

#endif /* PMUTAP_ABI_FILE_H */
