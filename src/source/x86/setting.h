/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the kernel offers only as a file in /proc or /sys.  These sleep, and use
 * the caller's credentials and perhaps its mounts, so they are for module_init() and workers.
 */
#ifndef PMUTAP_SOURCE_X86_SETTING_H
#define PMUTAP_SOURCE_X86_SETTING_H

#include <linux/types.h>

/* Zero if there is no such file, or it holds no number. */
u32 pmutap_setting_number(const char *path);

/* Likewise, false. */
bool pmutap_setting_flag(const char *path);

/* Writes back what the file holds.  Returns zero or a negative errno. */
int pmutap_setting_rewrite(const char *path);

#endif /* PMUTAP_SOURCE_X86_SETTING_H */
