/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Running DWARF's call frame instructions, and turning each state that they pass through into
 * a rule.  libdw can only give the state at one address, and starts again for the next.
 */
#ifndef PMUTAP_UNWIND_FRAME_PROGRAM_H
#define PMUTAP_UNWIND_FRAME_PROGRAM_H

#include "unwind/draft.h"

/* Where the caller's value of a register is. */
struct saved {
	enum { SAVED_NOT, SAVED_UNDEFINED, SAVED_BY_CFA, SAVED_BY_FP, SAVED_IN, SAVED_ELSEWHERE } how;
	int64_t value;		/* an offset, or for SAVED_IN a register */
};

/* The registers that rules restore. */
enum { COLUMN_RA, COLUMN_FP, COLUMN_BX, COLUMN_SP, NR_COLUMNS };

struct frame_state {
	struct {
		bool known, indirect, indexed;
		uint64_t base, index;
		int64_t offset, addend;
	} cfa;
	struct saved columns[NR_COLUMNS];
};

/* What the functions that share a CIE have in common. */
struct frame_common {
	uint64_t code_factor, return_register;
	int64_t data_factor;
	struct frame_state initial;
};

/* Run a CIE's instructions, to set @common->initial. */
void frame_program_start(struct frame_common *common, struct cursor program);
/* Run an FDE's, and add the rules for the function from @start to before @end. */
void frame_program_run(const struct frame_common *common, struct cursor program, uint64_t start,
		       uint64_t end, struct draft *draft, enum layer layer);

#endif
