// SPDX-License-Identifier: GPL-2.0-only
/*
 * Go keeps frame pointers, but not in leaves or prologues.  Its runtime's own table, in the
 * form that it has had since Go 1.18, gives the size of the frame at every instruction.
 */
#include "unwind/leb128.h"
#include "unwind/sources.h"

#define GO_1_18		0xfffffff0
#define GO_1_20		0xfffffff1

/* In a function's flags. */
#define TOP_OF_STACK	(1 << 0)
#define WRITES_SP	(1 << 1)

/* The offsets are from the start of this. */
struct go_header {
	uint32_t magic;
	uint8_t padding[2], quantum, word;
	uint64_t nr_functions, nr_files, text;
	uint64_t names, units, files, sequences, functions;
};

struct go_function {
	uint32_t entry, name, arguments, defer_return;
	uint32_t frame_sizes, files, lines, nr_sequences, unit;
	/* Since 1.20 its first line comes here; then a byte for its kind, and one of flags. */
};

struct go_table {
	struct draft *draft;
	struct cursor all;
	struct go_header header;
	/* Functions could share one long sequence.  Together they may read only so much. */
	size_t allowance;
};

static struct cursor at_offset(const struct go_table *table, uint64_t part, uint64_t offset)
{
	struct cursor in = table->all;

	cursor_take(&in, part, 1);
	cursor_take(&in, offset, 1);
	return in;
}

static struct pmutap_rule rule_for_frame(int32_t size)
{
	struct pmutap_rule rule = frameless_rule(size);

	/* On arm64 the return address is at the bottom of the frame. */
	return size ? with_frame_record(rule, PMUTAP_ON_ARM64 ? -size - 8 : -16) : rule;
}

/* Pairs of a change of size, in zigzag form, and the instructions for which the new size holds. */
static void add_frame_sizes(struct go_table *table, struct cursor in, uint64_t start, uint64_t end)
{
	uint32_t size = -1, change;

	while (start < end && table->allowance && (change = cursor_leb128(&in, false))) {
		uint64_t length = min(cursor_leb128(&in, false) * table->header.quantum, end - start);
		struct pmutap_rule rule = { .kind = PMUTAP_RULE_UNKNOWN };

		size += change & 1 ? ~(change >> 1) : change >> 1;
		if (size < PMUTAP_MAX_FRAME)
			rule = rule_for_frame(size);
		draft_add(table->draft, LAYER_KNOWN, start, start + length, &rule);
		start += length;
		table->allowance--;
	}
}

/* These put their goroutine aside, and it may be running elsewhere before they end. */
static bool leaves_goroutine(struct cursor name)
{
	return (name.left >= sizeof("runtime.mcall") && !strcmp(name.at, "runtime.mcall")) ||
	       (name.left >= sizeof("runtime.morestack") && !strcmp(name.at, "runtime.morestack"));
}

static void add_go_function(struct go_table *table, uint32_t offset, uint64_t start, uint64_t end)
{
	const struct go_header *header = &table->header;
	struct cursor in = at_offset(table, header->functions, offset);
	struct go_function function;
	uint8_t flags;

	cursor_copy(&in, &function, sizeof(function));
	cursor_take(&in, header->magic == GO_1_18 ? 1 : 1 + sizeof(uint32_t), 1);
	flags = cursor_number(&in, 1);
	if (in.overrun)
		return;

	if (flags & TOP_OF_STACK || leaves_goroutine(at_offset(table, header->names, function.name)))
		draft_add(table->draft, LAYER_KNOWN, start, end,
			  &(struct pmutap_rule){ .kind = PMUTAP_RULE_OUTERMOST });
	else if (flags & WRITES_SP)
		draft_add(table->draft, LAYER_KNOWN, start, end,
			  &(struct pmutap_rule){ PMUTAP_RULE_FRAME_POINTER, PMUTAP_RULE_SWITCHES });
	else if (function.frame_sizes)
		add_frame_sizes(table, at_offset(table, header->sequences, function.frame_sizes),
				start, end);
}

void add_go_functions(struct draft *draft)
{
	struct go_table table = { draft };
	struct go_header *header = &table.header;
	struct cursor in;
	GElf_Shdr section;
	uint32_t entry;

	if (!elf_section(draft->elf, ".gopclntab", &section) &&
	    !elf_section(draft->elf, ".data.rel.ro.gopclntab", &section))
		return;
	table.all = draft_bytes(draft, section.sh_offset, section.sh_size);
	table.allowance = table.all.left;
	in = table.all;
	cursor_copy(&in, header, sizeof(*header));
	if (header->magic != GO_1_18 && header->magic != GO_1_20)
		return;
	/* It is left to a relocation.  That is the start of .text unless C is linked in. */
	if (!header->text && !elf_section(draft->elf, ".eh_frame", &section) &&
	    elf_section(draft->elf, ".text", &section))
		header->text = section.sh_addr;

	in = at_offset(&table, header->functions, 0);
	entry = cursor_u32(&in);
	for (uint64_t i = 0; header->text && i < header->nr_functions; i++) {
		uint32_t offset = cursor_u32(&in), next = cursor_u32(&in);

		if (in.overrun)
			break;
		add_go_function(&table, offset, header->text + entry, header->text + next);
		entry = next;
	}
}
