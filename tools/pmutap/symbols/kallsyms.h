/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions that /proc/kallsyms, or a copy of it, lists. */
#ifndef PMUTAP_SYMBOLS_KALLSYMS_H
#define PMUTAP_SYMBOLS_KALLSYMS_H

#include <stdio.h>

#include "symbols/range_table.h"
#include "util/dict.h"

struct kallsyms {
	struct range_table symbols;
	struct dict names;
	struct dict modules;	/* name -> lowest address; the kernel's name is "" */
	uint64_t anchor;	/* the address of the symbol that the caller named */
};

/*
 * Read @file, and note the address of the symbol @anchor, which may be NULL.  The table
 * stays empty if @file is NULL or hides its addresses.
 */
void kallsyms_read(struct kallsyms *table, FILE *file, const char *anchor);
/* The function at @address, the name of its module and how far into it that is; or NULL. */
const char *kallsyms_find(const struct kallsyms *table, uint64_t address, const char **module,
			  uint64_t *offset);
/* The address of the first function of @module, or zero. */
uint64_t kallsyms_module_start(const struct kallsyms *table, const char *module);
void kallsyms_free(struct kallsyms *table);

#endif
