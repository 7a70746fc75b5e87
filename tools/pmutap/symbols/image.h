/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A binary together with its debug files.  Addresses are those at which it is
 * linked.  Each kind of information is read when it is first asked for.
 */
#ifndef PMUTAP_SYMBOLS_IMAGE_H
#define PMUTAP_SYMBOLS_IMAGE_H

#include "symbols/go_table.h"
#include "symbols/locate.h"
#include "symbols/source.h"

struct image {
	Elf *elf;
	const struct wanted_file *origin;
	struct source_index sources;
	/* Whether a .dwp file lies beside it; known once sources have been asked for. */
	enum { PACKAGE_NONE, PACKAGE_IN_USE, PACKAGE_TOO_NEW } package;

	/* private: */
	bool has_symbols, has_dwarf, has_sources;
	Elf *debug, *shared;
	Elf *for_dwarf;		/* a further copy or opening of one of those, or NULL */
	struct go_table go;
	Dwarf *dwarf, *shared_dwarf;
	Dwarf_CFI *eh_frame;
	struct range_table symbols;
	struct dict unwind_rules;
};

/* Takes over @elf.  @origin must outlast the image. */
struct image *image_new(Elf *elf, const struct wanted_file *origin);
void image_free(struct image *image);

/* The function at @address, which has no name if that was stripped, or NULL. */
const struct range *image_function(struct image *image, uint64_t address);
/* The source file of a @function that is local to one, or NULL; see symtab_unit(). */
const char *image_unit(struct image *image, const struct range *function);
/* The source line and the inlined functions at @address; see source_find(). */
size_t image_sources(struct image *image, uint64_t address, struct source_position *positions);
/* The call frame information for @address, from .eh_frame or .debug_frame; or NULL. */
Dwarf_Frame *image_unwind_rules(struct image *image, uint64_t address);

#endif
