/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAP_ENCODE_PATH_H
#define PMUTAP_ENCODE_PATH_H

struct path;

/* As d_path() into PATH_MAX bytes, but with interrupts off on any kernel. */
char *pmutap_path_name(const struct path *path, char *buf);

void pmutap_path_init(void);

#endif /* PMUTAP_ENCODE_PATH_H */
