/* SPDX-License-Identifier: GPL-2.0-only */
/* From an address in a DSO to what the user is shown. */
#ifndef PMUTAP_SYMBOLS_FRAME_H
#define PMUTAP_SYMBOLS_FRAME_H

#include "symbols/dso.h"

/* The strings are interned. */
struct frame {
	const char *function;	/* as shown: @name, and what tells it from its namesakes */
	const char *name;
	const char *symbol;	/* as the linker has it, or NULL */
	const struct range *code;	/* of a function in a file's symbol table, or NULL */
	const char *file;	/* of source, or NULL */
	struct dso *dso;
	unsigned int line;
	unsigned int start_line;	/* of the function, or zero */
	bool inlined;		/* into the frame that follows */
	bool unknown;		/* @function is only a stand-in */
};

/* Gives the number of frames at @address, innermost first, and an array to be freed. */
size_t frames_at(struct dso *dso, uint64_t address, struct frame **frames);

#endif
