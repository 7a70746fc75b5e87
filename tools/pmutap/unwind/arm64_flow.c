// SPDX-License-Identifier: GPL-2.0-only
/*
 * The arm64 vDSO has no unwind rules, and its hottest functions have no frame record, so frame
 * pointers skip their callers.  Its code is small and plain.  This follows each path through it,
 * and notes how far the stack pointer has moved, and whether the frame record is saved.
 */
#include <stdlib.h>

#include "unwind/sources.h"
#include "util/alloc.h"

#define MAX_FILE_BYTES	(64 << 10)
#define INSTRUCTION	4

#define FP	29
#define LR	30
#define SP	31

/* Before one instruction. */
struct flow {
	bool seen;
	int depth;
	int record;	/* how far below the caller's stack pointer it is saved; or zero */
};

struct tracer {
	struct draft *draft;
	struct flow *flows;	/* by offset in the file */
	uint32_t *pending;
	size_t nr_pending;
};

static int field(uint32_t instruction, int shift, int bits)
{
	return instruction >> shift & ((1U << bits) - 1);
}

static int signed_field(uint32_t instruction, int shift, int bits)
{
	return field(instruction, shift, bits) - (field(instruction, shift + bits - 1, 1) << bits);
}

static void reach(struct tracer *tracer, uint64_t offset, struct flow flow)
{
	size_t index = offset / INSTRUCTION;

	if (index >= tracer->draft->file_size / INSTRUCTION || tracer->flows[index].seen)
		return;
	flow.seen = true;
	tracer->flows[index] = flow;
	tracer->pending[tracer->nr_pending++] = index * INSTRUCTION;
}

/* ldp and stp of two X registers at the stack pointer, which may move before or after. */
static void apply_pair(uint32_t instruction, struct flow *flow)
{
	enum { AFTER = 1, NOT_AT_ALL, BEFORE } moves = field(instruction, 23, 2);
	int offset = 8 * signed_field(instruction, 15, 7);

	if (field(instruction, 0, 5) == FP && field(instruction, 10, 5) == LR)
		flow->record = field(instruction, 22, 1) ? 0 : flow->depth - (moves == AFTER ? 0 : offset);
	if (moves == AFTER || moves == BEFORE)
		flow->depth -= offset;
}

static void apply(uint32_t instruction, struct flow *flow)
{
	if (field(instruction, 5, 5) != SP)
		return;
	if ((instruction & 0xfe000000) == 0xa8000000)
		apply_pair(instruction, flow);
	else if ((instruction & 0xffa00400) == 0xf8000400)	/* ldr and str that move it */
		flow->depth -= signed_field(instruction, 12, 9);
	else if ((instruction & 0xbfc0001f) == 0x9100001f)	/* add and sub sp, sp, #n */
		flow->depth += (field(instruction, 30, 1) ? 1 : -1) * field(instruction, 10, 12);
}

static void follow(struct tracer *tracer, uint32_t offset)
{
	struct flow flow = tracer->flows[offset / INSTRUCTION];
	struct pmutap_rule rule = frameless_rule(flow.depth);
	uint32_t instruction;

	if (flow.record)
		rule = with_frame_record(rule, -flow.record);
	draft_add_at(tracer->draft, LAYER_GUESS, offset, offset + INSTRUCTION, &rule);

	memcpy(&instruction, tracer->draft->file + offset, sizeof(instruction));
	apply(instruction, &flow);
	if ((instruction & 0x7c000000) == 0x14000000)		/* b, and bl to a new function */
		reach(tracer, offset + INSTRUCTION * (int64_t)signed_field(instruction, 0, 26),
		      instruction >> 31 ? (struct flow){} : flow);
	else if ((instruction & 0xff000000) == 0x54000000 ||	/* b.cond */
		 (instruction & 0x7e000000) == 0x34000000)	/* cbz, cbnz */
		reach(tracer, offset + INSTRUCTION * (int64_t)signed_field(instruction, 5, 19), flow);
	else if ((instruction & 0x7e000000) == 0x36000000)	/* tbz, tbnz */
		reach(tracer, offset + INSTRUCTION * (int64_t)signed_field(instruction, 5, 14), flow);

	/* All go on but b, br and ret. */
	if ((instruction & 0xfc000000) != 0x14000000 && (instruction & 0xffbff000) != 0xd61f0000)
		reach(tracer, offset + INSTRUCTION, flow);
}

void add_traced_code(struct draft *draft)
{
	size_t room = draft->file_size / INSTRUCTION + 1;
	struct tracer tracer = { draft };
	GElf_Shdr header;
	Elf_Data *symbols;
	GElf_Sym symbol;

	if (!PMUTAP_ON_ARM64 || draft->file_size > MAX_FILE_BYTES || draft->layers[LAYER_EH_FRAME].count)
		return;
	symbols = elf_getdata(elf_section(draft->elf, ".dynsym", &header), NULL);
	tracer.flows = xcalloc(room, sizeof(*tracer.flows));
	tracer.pending = xcalloc(room, sizeof(*tracer.pending));
	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
			reach(&tracer, draft_offset_of(draft, symbol.st_value), (struct flow){});
	while (tracer.nr_pending)
		follow(&tracer, tracer.pending[--tracer.nr_pending]);
	free(tracer.pending);
	free(tracer.flows);
}
