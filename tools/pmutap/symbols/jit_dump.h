/* SPDX-License-Identifier: GPL-2.0-only */
/* The jit-PID.dump files, in which runtimes log their code with its times and its lines. */
#ifndef PMUTAP_SYMBOLS_JIT_DUMP_H
#define PMUTAP_SYMBOLS_JIT_DUMP_H

#include <stdio.h>

#include "symbols/jit_code.h"
#include "util/dict.h"

/* Start with zeroes. */
struct jit_dump {
	bool broken;		/* it is no such file, or has turned into nonsense */
	struct dict loads;	/* where in the file each function was logged, by its index */

	/* private: */
	long bytes_read;	/* up to the end of the last whole record */
	bool timeless;
	long lines;		/* the place of those of the next function, or zero */
};

/* Whether a mapping of the file @path is how a runtime announces its log. */
bool is_jit_dump(const char *path);
/* Give @fn each function that was added to @file, or has moved, since the last call. */
void jit_dump_read(struct jit_dump *dump, FILE *file, jit_code_fn *fn, void *context);
/* Afterwards it reads from the start again. */
void jit_dump_free(struct jit_dump *dump);

#endif
