/* SPDX-License-Identifier: GPL-2.0-only */
/* From an address in a DSO to the functions and source lines that the user is shown. */
#ifndef PMUTAP_SYMBOLS_FRAME_H
#define PMUTAP_SYMBOLS_FRAME_H

#include "symbols/dso.h"

/* The strings are interned. */
struct frame {
	/* As shown: @name, plus whatever tells it from others of that name. */
	const char *function;
	const char *name;
	const char *symbol;	/* as the linker has it, or NULL */
	const struct range *code;	/* of a function in a file's symbol table, or NULL */
	const char *file;	/* of source, or NULL */
	struct dso *dso;
	uint64_t address;	/* in @dso */
	uint64_t offset;	/* from the start of the function that is not inlined */
	unsigned int line;
	unsigned int start_line;	/* of the function, or zero */
	bool has_offset;
	bool inlined;		/* into the frame that follows */
	bool unknown;		/* there is no symbol, and @function is made up */
};

/*
 * Returns the number of frames at @address, which is more than one where functions are
 * inlined.  *@frames gets them, innermost first, and is to be freed.  @code is the generated
 * function that was there at the time, or NULL.
 */
size_t frames_at(struct dso *dso, uint64_t address, const struct jit_code *code, struct frame **frames);

#endif
