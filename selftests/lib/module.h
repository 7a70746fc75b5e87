/* SPDX-License-Identifier: GPL-2.0-only */
/* The project's own modules.  An emulator takes longer over modprobe than over most tests. */
#ifndef SELFTESTS_MODULE_H
#define SELFTESTS_MODULE_H

/* A descriptor of its file. */
int module_open(const char *name);
/* Zero or an errno. */
int module_try_insert(const char *name, const char *parameters);
/* If it is loaded.  Its last close may still be on its way, so this has patience. */
void module_remove(const char *name);

#endif /* SELFTESTS_MODULE_H */
