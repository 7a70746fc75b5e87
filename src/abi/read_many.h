/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_ABI_READ_MANY_H
#define PMUTAP_ABI_READ_MANY_H

#include <linux/fs.h>

/* PMUTAP_IOC_READ.  A file is an event's if it has @event_fops. */
int pmutap_read_many(void __user *user, const struct file_operations *event_fops);

#endif /* PMUTAP_ABI_READ_MANY_H */
