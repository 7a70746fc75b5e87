/* SPDX-License-Identifier: GPL-2.0-only */
/* A function's machine code, decoded by capstone, with the weight at each instruction. */
#ifndef PMUTAP_ANNOTATE_CODE_H
#define PMUTAP_ANNOTATE_CODE_H

#include "annotate/function.h"

struct instruction {
	uint64_t address;		/* as the file is linked */
	size_t size;
	const char *mnemonic, *operands;	/* interned */
	uint64_t target;		/* of a direct jump or call, or zero */
	bool is_target;			/* of a jump within the function */
	struct weights weights;

	/* private: */
	const struct visit *last_visit;
};

struct code {
	struct image *image;
	uint64_t start, end;
	struct instruction *instructions;
	size_t count, capacity;
};

/* Returns NULL; or else why the code cannot be had, and the cure.  Free @code->instructions either way. */
const char *code_decode(struct code *code, const struct function *function, bool intel_syntax);
/* The instruction that has the byte at @address, or NULL. */
struct instruction *code_find(const struct code *code, uint64_t address);
/* Likewise, the one at @hit. */
struct instruction *code_find_hit(const struct code *code, const struct hit *hit);

#endif
