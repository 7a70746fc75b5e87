/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinding a sample's user stack from its registers and its copy of the stack
 * (--call-graph dwarf).  This also has the checks that correct a chain which the kernel
 * made from frame pointers.
 */
#ifndef PMUTAP_UNWIND_UNWIND_H
#define PMUTAP_UNWIND_UNWIND_H

#include "perfdata/sample.h"
#include "symbols/machine.h"
#include "unwind/cfi.h"

struct code {
	struct image *image;		/* or NULL */
	uint64_t offset, address;	/* in its file, and as linked */
};

struct unwinder {
	struct cfi_state state;
	bool left_the_stack;	/* a signal handler ran on a stack of its own */

	/* private: */
	struct machine *machine;
	const struct address_space *space;
	const struct unwind_arch *arch;
	struct code code;	/* at the current frame */
	bool innermost;
};

/* Start at the sample's user registers.  False if it has none that can be used. */
bool unwind_start(struct unwinder *unwinder, struct machine *machine,
		  const struct address_space *space, const struct sample *sample);
/* Move to the caller, through the sample's copy of the stack. */
enum cfi_result unwind_step(struct unwinder *unwinder);

/* Whether the return address @pc is the one that makecontext() gives a coroutine. */
bool unwind_starts_context(struct machine *machine, const struct address_space *space, uint64_t pc);

/* The arm64 link register of @sample, or zero. */
uint64_t unwind_link_register(struct machine *machine, const struct address_space *space,
			      const struct sample *sample);
/*
 * Whether the arm64 function at @pc has no frame record on the stack at that instruction.
 * A walk of frame pointers then skips its caller, whose address is in the link register,
 * @link.
 */
bool unwind_is_frameless(struct machine *machine, const struct address_space *space, uint64_t pc,
			 uint64_t link);

#endif
