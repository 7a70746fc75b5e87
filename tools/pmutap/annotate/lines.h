/* SPDX-License-Identifier: GPL-2.0-only */
/* A function's source lines, with the weight of each. */
#ifndef PMUTAP_ANNOTATE_LINES_H
#define PMUTAP_ANNOTATE_LINES_H

#include "annotate/code.h"

/* The strings are interned. */
struct line {
	const char *file;
	unsigned int number;
	const char *inlined;	/* the function that it is in, if that is not the annotated one; or NULL */
	struct weights weights;	/* Total has what is inlined or called there */
};

/* Innermost first: the instruction's own line, and then those at which its function is inlined. */
size_t lines_of_instruction(const struct code *code, const struct instruction *instruction,
			    struct line lines[MAX_INLINE_DEPTH + 1]);
/*
 * All the lines that have instructions in @code; or if that has none, those that have samples.  The
 * function's own come first, and each inlined function's are together, in order.  Free *@lines.
 */
size_t lines_of_function(const struct function *function, const struct code *code, struct line **lines);

#endif
