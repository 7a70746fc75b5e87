/* SPDX-License-Identifier: GPL-2.0-only */
/* The few instructions to which a signal handler returns: the "trampoline". */
#ifndef PMUTAP_SYMBOLS_SIGNAL_RETURN_H
#define PMUTAP_SYMBOLS_SIGNAL_RETURN_H

#include "symbols/elf_file.h"

/* If it starts at @offset in the file, its usual name; otherwise NULL. */
const char *signal_return_at(struct Elf *elf, uint64_t offset);

#endif
