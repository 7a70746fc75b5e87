/* SPDX-License-Identifier: GPL-2.0-only */
/* The name of a mapped file. */
#ifndef PMUTAP_ENCODE_PATH_H
#define PMUTAP_ENCODE_PATH_H

struct path;

/* Like d_path() with a buffer of PATH_MAX bytes, but safe with interrupts off on every kernel. */
char *pmutap_path_name(const struct path *path, char *buf);

void pmutap_path_init(void);

#endif /* PMUTAP_ENCODE_PATH_H */
