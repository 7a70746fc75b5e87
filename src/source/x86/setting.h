/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Kernel settings that can be reached only as files in /proc or /sys.  These functions
 * sleep, and use the caller's credentials and perhaps its mounts, so call them only
 * from module_init() or a worker.
 */
#ifndef PMUTAP_SOURCE_X86_SETTING_H
#define PMUTAP_SOURCE_X86_SETTING_H

#include <linux/types.h>

/* Zero if there is no such file, or it holds no number. */
u32 pmutap_setting_number(const char *path);

/* False if there is no such file, or it holds no boolean. */
bool pmutap_setting_flag(const char *path);

/* Writes back what the file holds.  Returns zero or a negative errno. */
int pmutap_setting_rewrite(const char *path);

#endif /* PMUTAP_SOURCE_X86_SETTING_H */
