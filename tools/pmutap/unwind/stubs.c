// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/stubs.h"
#include "util/macros.h"

#define WORD		8
#define PLT_HEADER	32
#define PLT_ENTRY	16

/* In place of a change of depth: the stub ends here. */
#define LEAVES		1

const char *const stub_sections[] = {
	".plt", ".plt.got", ".plt.sec", ".iplt", ".init", ".fini", NULL
};

#define X86(opening, length, change)	{ opening, sizeof(opening) - 1, length, change }

static const struct {
	const char *opening;
	uint8_t opening_length, length;
	int8_t change;
} x86_instructions[] = {
	X86("\xff\x35", 6, WORD),		/* push n(%rip), which must be the first */
	X86("\x68", 5, WORD),			/* push $n */
	X86("\x41\x53", 2, WORD),		/* push %r11 */
	X86("\x48\x83\xec\x08", 4, WORD),	/* sub $8, %rsp */
	X86("\x48\x83\xc4\x08", 4, -WORD),	/* add $8, %rsp */
	X86("\xff\x25", 6, LEAVES),		/* jmp *n(%rip) */
	X86("\xe9", 5, LEAVES),			/* jmp n */
	X86("\xc3", 1, LEAVES),			/* ret */
	/* These only have operands that must not be taken for instructions. */
	X86("\x41\xbb", 6, 0),			/* mov $n, %r11d */
	X86("\x48\x8b\x05", 7, 0),		/* mov n(%rip), %rax */
	X86("\x48\xc7\xc0", 7, 0),		/* mov $n, %rax */
	X86("\xe8", 5, 0),			/* call n */
	X86("\x74", 2, 0),			/* je n */
};

/* Prefixes and padding are passed over a byte at a time. */
static void step_x86(struct cursor *code, struct stub_frame *before, struct stub_frame *after)
{
	for (size_t i = 0; i < ARRAY_SIZE(x86_instructions); i++) {
		const typeof(*x86_instructions) *known = &x86_instructions[i];

		if (code->left < known->length ||
		    memcmp(code->at, known->opening, known->opening_length))
			continue;
		/* The PLT's header is reached from an entry that has pushed its number. */
		if (!i)
			before->depth = WORD;
		after->depth = known->change == LEAVES ? 0 : before->depth + known->change;
		cursor_take(code, known->length, 1);
		return;
	}
	cursor_take(code, 1, 1);
}

static void step_arm64(struct cursor *code, struct stub_frame *after)
{
	switch (cursor_u32(code)) {
	case 0xa9bf7bfd:	/* stp x29, x30, [sp, #-16]! */
		*after = (struct stub_frame){ 2 * WORD, true };
		break;
	case 0xa9bf7bf0:	/* stp x16, x30, [sp, #-16]! */
		*after = (struct stub_frame){ 2 * WORD, false };
		break;
	case 0xa8c17bfd:	/* ldp x29, x30, [sp], #16 */
	case 0xd61f0220:	/* br x17 */
	case 0xd61f0040:	/* br x2 */
		*after = (struct stub_frame){};
		break;
	}
}

void stub_step(int machine, struct cursor *code, struct stub_frame *before, struct stub_frame *after)
{
	*before = *after;
	if (machine == EM_AARCH64)
		step_arm64(code, after);
	else
		step_x86(code, before, after);
}

bool stub_frame_at(Elf *elf, uint64_t address, struct stub_frame *frame)
{
	for (const char *const *name = stub_sections; *name; name++) {
		struct stub_frame after = {};
		GElf_Shdr section;
		struct cursor code = {};
		uint64_t within;

		if (!elf_section(elf, *name, &section) || address - section.sh_addr >= section.sh_size)
			continue;
		/* Past its header, no stub of a PLT crosses such a boundary with a frame. */
		within = address - section.sh_addr;
		code.at = elf_rawfile(elf, &code.left);
		cursor_take(&code, section.sh_offset, 1);
		if (within >= PLT_HEADER) {
			cursor_take(&code, within - within % PLT_ENTRY, 1);
			within %= PLT_ENTRY;
		}
		for (const char *start = code.at; code.left && code.at - start <= within;)
			stub_step(elf_machine(elf), &code, frame, &after);
		return code.left;
	}
	return false;
}
