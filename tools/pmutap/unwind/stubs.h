/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stubs that linkers write, in the PLT and in .init and .fini.  Some linkers give them no
 * unwind rules, and the others an expression.  They have so few kinds of instruction that the
 * code itself can be read.
 */
#ifndef PMUTAP_UNWIND_STUBS_H
#define PMUTAP_UNWIND_STUBS_H

#include "perfdata/cursor.h"
#include "symbols/elf_file.h"

/* A stub's frame before some instruction.  It is all zeroes at the start of a stub. */
struct stub_frame {
	int depth;		/* how far it has moved the stack pointer */
	bool has_record;	/* arm64: that was to save a frame record */
};

/* The sections that hold stubs, up to a NULL. */
extern const char *const stub_sections[];

/* Take one instruction of @machine (an EM_*) from @code.  Give the frame before it and after it. */
void stub_step(int machine, struct cursor *code, struct stub_frame *before, struct stub_frame *after);

/* The frame at @address, as @elf is linked.  False if that is in no stub. */
bool stub_frame_at(Elf *elf, uint64_t address, struct stub_frame *frame);

#endif
