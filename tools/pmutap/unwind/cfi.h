/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding a frame's caller from DWARF's call frame information (CFI) and a copy of the stack. */
#ifndef PMUTAP_UNWIND_CFI_H
#define PMUTAP_UNWIND_CFI_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#define CFI_MAX_REGISTERS	32

/* A frame's registers, by their DWARF numbers, and what was copied of the stack. */
struct cfi_state {
	uint64_t registers[CFI_MAX_REGISTERS];
	unsigned int nr_registers;
	unsigned int sp;		/* the number of the stack pointer */
	unsigned int word;		/* bytes in a register */
	uint64_t pc;
	bool interrupted;		/* @pc is not a return address */

	const unsigned char *stack;
	uint64_t stack_start, stack_size;
};

enum cfi_result {
	CFI_OK,
	CFI_OUTERMOST,			/* there is no caller */
	CFI_OFF_STACK,			/* the caller is beyond the copy */
	CFI_FAILED,
};

enum cfi_result cfi_read_stack(const struct cfi_state *state, uint64_t address, uint64_t *value);
/* Turn @state into that of its caller.  It changes only with CFI_OK. */
enum cfi_result cfi_step(struct cfi_state *state, Dwarf_Frame *rules);
/* Whether the return address has yet to be saved, or has been restored. */
bool cfi_return_address_in_register(Dwarf_Frame *rules);

#endif
