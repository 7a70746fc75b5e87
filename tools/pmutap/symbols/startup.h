/* SPDX-License-Identifier: GPL-2.0-only */
/* Find _start and main in a program without symbols, if it starts as glibc's do. */
#ifndef PMUTAP_SYMBOLS_STARTUP_H
#define PMUTAP_SYMBOLS_STARTUP_H

#include <libelf.h>
#include <stdbool.h>

/* Find _start and main in a program without symbols, if it starts as glibc's do. */
bool startup_find(struct Elf *elf, uint64_t *entry, uint64_t *main_function);

#endif
