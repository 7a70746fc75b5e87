/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A table that is being built.  Rules come from several sources, each of which has a layer.
 * Where layers overlap, the highest wins.  Addresses are those at which the file is linked.
 */
#ifndef PMUTAP_UNWIND_DRAFT_H
#define PMUTAP_UNWIND_DRAFT_H

#include "perfdata/cursor.h"
#include "symbols/elf_file.h"
#include "unwind/table.h"
#include "util/dict.h"

enum layer {
	LAYER_GUESS,		/* for code that nothing describes */
	LAYER_DEBUG_FRAME,
	LAYER_EH_FRAME,
	LAYER_KNOWN,		/* for code that is recognised, whatever describes it */
	LAYER_SPECIAL,		/* signal frames, and the starts of stacks */
	NR_LAYERS,
};

/* A rule, and the offsets in the file that it is for. */
struct span {
	__u32 start, end;
	__u16 choice;
};

struct span_list {
	struct span *spans;
	size_t count, capacity;
};

/* Linkers make one or two. */
#define MAX_CODE_SEGMENTS	16

struct draft {
	Elf *elf;
	const char *file;
	size_t file_size;
	GElf_Phdr code[MAX_CODE_SEGMENTS];	/* all within the file */
	size_t nr_code;
	uint64_t entry;				/* e_entry */
	bool is_program;			/* so that is where it starts */

	struct span_list layers[NR_LAYERS];
	struct dict rules;
};

/* False unless @elf is a 64-bit file for this machine.  The draft then stays empty. */
bool draft_init(struct draft *draft, Elf *elf);
/* Append the table to @out, and free the draft. */
void draft_finish(struct draft *draft, struct bytes *out);

/* What lies outside the file's code is ignored. */
void draft_add(struct draft *draft, enum layer layer, uint64_t start, uint64_t end,
	       const struct pmutap_rule *rule);
/* The same, by offsets in the file. */
void draft_add_at(struct draft *draft, enum layer layer, uint64_t start, uint64_t end,
		  const struct pmutap_rule *rule);
/* Sort a layer, and cut short each span that runs into the next. */
const struct span_list *draft_layer(struct draft *draft, enum layer layer);
const struct pmutap_rule *draft_rule(const struct draft *draft, const struct span *span);

/* The offset in the file of the code at @address, or UINT64_MAX. */
uint64_t draft_offset_of(const struct draft *draft, uint64_t address);
/* The bytes of the file at @offset; none if they are not all there. */
struct cursor draft_bytes(const struct draft *draft, uint64_t offset, uint64_t size);

/* The rule of a function that has moved the stack pointer by @depth, and saved nothing. */
struct pmutap_rule frameless_rule(int32_t depth);
/* The same once it has saved the frame pointer, and the return address above, at CFA + @offset. */
struct pmutap_rule with_frame_record(struct pmutap_rule rule, int32_t offset);

#endif
