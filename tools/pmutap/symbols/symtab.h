/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions of an ELF file, by the address at which they are linked. */
#ifndef PMUTAP_SYMBOLS_SYMTAB_H
#define PMUTAP_SYMBOLS_SYMTAB_H

#include <libelf.h>

#include "symbols/range_table.h"

/*
 * Fill @table from @elf and its separate @debug file, if any; names point into
 * these.  A function that was stripped but has unwind information gets a range
 * without a name.
 */
void symtab_read(struct Elf *elf, struct Elf *debug, struct range_table *table);
/* The source file of a function in that table that is local to one, or NULL. */
const char *symtab_unit(struct Elf *elf, struct Elf *debug, const struct range *function);
/* The value of the symbol @name, of any type, if @elf defines it; or zero. */
uint64_t symtab_value(struct Elf *elf, const char *name);

#endif
