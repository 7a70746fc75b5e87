/* SPDX-License-Identifier: GPL-2.0-only */
/* What DWARF knows of an address: its line, and the functions inlined there. */
#ifndef PMUTAP_SYMBOLS_SOURCE_H
#define PMUTAP_SYMBOLS_SOURCE_H

#include <elfutils/libdw.h>

#include "symbols/range_table.h"
#include "util/dict.h"

#define MAX_INLINE_DEPTH	64

struct source_position {
	const char *function;	/* perhaps mangled; NULL in the last position */
	const char *file;	/* or NULL */
	const char *directory;	/* that a relative @file is in, or NULL; only in the first position */
	unsigned int line;
	unsigned int start_line;	/* of the function; or zero */
};

struct source_index {
	struct range_table by_address;	/* of struct source_unit */
	struct dict units;
	struct dict functions;
	struct dict names;		/* of inlined functions, by their entries */
	const char *directory;		/* that libdw searches too, since it has a package; or NULL */
	bool lacks_split_unit;		/* a .dwo file was missing, or not safe to open */
};

void source_index_init(struct source_index *index, Dwarf *dwarf);
void source_index_free(struct source_index *index);

/*
 * Fill in one position for each function inlined at @address, innermost first,
 * and last one for the function that holds them.  Returns how many there are.
 */
size_t source_find(struct source_index *index, uint64_t address,
		   struct source_position positions[MAX_INLINE_DEPTH + 1]);

#endif
