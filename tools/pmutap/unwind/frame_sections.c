// SPDX-License-Identifier: GPL-2.0-only
/* Finding the functions that .eh_frame and .debug_frame describe.  libdw splits up the entries. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "perfdata/leb128.h"
#include "symbols/elf_copy.h"
#include "unwind/frame_program.h"
#include "unwind/sources.h"

#define FORMAT_BITS	0x0f
#define BASE_BITS	0x70

struct frame_section {
	struct draft *draft;
	enum layer layer;
	Elf_Data data;
	uint64_t address;
	struct dict cies;		/* by their offsets */
};

struct cie {
	struct frame_common common;
	bool usable, is_signal;
	bool sized;			/* its FDEs have data to skip, which begins with its size */
	uint8_t encoding;		/* of their addresses */
};

static struct cursor cursor_between(const void *start, const void *end)
{
	return (struct cursor){ start, (const char *)end - (const char *)start };
}

/* @place is the address of the encoded value itself. */
static uint64_t take_encoded(struct cursor *in, uint8_t encoding, uint64_t place)
{
	uint64_t base = (encoding & BASE_BITS) == DW_EH_PE_pcrel ? place : 0;

	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return base + cursor_leb128(in, encoding & DW_EH_PE_signed);
	case DW_EH_PE_udata2:
		return base + cursor_number(in, 2);
	case DW_EH_PE_sdata2:
		return base + (int16_t)cursor_number(in, 2);
	case DW_EH_PE_udata4:
		return base + cursor_u32(in);
	case DW_EH_PE_sdata4:
		return base + (int32_t)cursor_u32(in);
	default:
		return base + cursor_u64(in);
	}
}

static void read_augmentation(struct cie *cie, const Dwarf_CIE *entry)
{
	struct cursor in = { (const char *)entry->augmentation_data, entry->augmentation_data_size };

	cie->sized = entry->augmentation[0] == 'z';
	cie->usable = cie->sized || !entry->augmentation[0];
	for (const char *letter = entry->augmentation + 1; cie->sized && *letter; letter++) {
		if (*letter == 'R')
			cie->encoding = cursor_number(&in, 1);
		else if (*letter == 'L')
			cursor_number(&in, 1);
		else if (*letter == 'P')
			take_encoded(&in, cursor_number(&in, 1), 0);
		cie->is_signal |= *letter == 'S';
	}
}

static int next_entry(struct frame_section *section, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	return dwarf_next_cfi((const unsigned char *)section->draft->file, &section->data,
			      section->layer == LAYER_EH_FRAME, offset, next, entry);
}

static void add_cie(struct frame_section *section, Dwarf_Off offset, const Dwarf_CIE *entry)
{
	struct cie *cie = dict_get(&section->cies, &offset, sizeof(offset), NULL);

	read_augmentation(cie, entry);
	cie->common.code_factor = entry->code_alignment_factor;
	cie->common.data_factor = entry->data_alignment_factor;
	cie->common.return_register = entry->return_address_register;
	frame_program_start(&cie->common, cursor_between(entry->initial_instructions,
							 entry->initial_instructions_end));
}

static void add_function(struct frame_section *section, const Dwarf_FDE *fde)
{
	const struct cie *cie = dict_find(&section->cies, &fde->CIE_pointer, sizeof(Dwarf_Off));
	struct cursor in = cursor_between(fde->start, fde->end);
	struct draft *draft = section->draft;
	uint64_t start, end;

	if (!cie || !cie->usable)
		return;
	start = take_encoded(&in, cie->encoding,
			     section->address + (in.at - (const char *)section->data.d_buf));
	end = start + take_encoded(&in, cie->encoding & FORMAT_BITS, 0);
	if (cie->sized)
		cursor_take(&in, cursor_leb128(&in, false), 1);
	/* Linkers leave the entries of functions that they have dropped at zero. */
	if (in.overrun || !start)
		return;

	/* An entry point that is written in C has rules that promise a caller. */
	if (draft->is_program && start == draft->entry)
		draft_add(draft, section->layer, start, end,
			  &(struct pmutap_rule){ .kind = PMUTAP_RULE_OUTERMOST });
	else if (cie->is_signal)
		draft_add(draft, section->layer, start, end,
			  &(struct pmutap_rule){ .kind = PMUTAP_RULE_SIGNAL });
	else
		frame_program_run(&cie->common, in, start, end, draft, section->layer);
}

/* Every producer puts a CIE before the FDEs that use it. */
static void add_section(struct draft *draft, enum layer layer, struct cursor bytes, uint64_t address)
{
	struct frame_section section = {
		draft, layer, { .d_buf = (void *)bytes.at, .d_size = bytes.left }, address,
		DICT_OF(struct cie),
	};
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off offset = 0, next = 0; offset < bytes.left; offset = next) {
		int result = next_entry(&section, offset, &next, &entry);

		/* After an entry that it cannot read, it may still know where the next one is. */
		if (result > 0 || next <= offset)
			break;
		if (!result && dwarf_cfi_cie_p(&entry))
			add_cie(&section, offset, &entry.cie);
		else if (!result)
			add_function(&section, &entry.fde);
	}
	dict_clear(&section.cies);
}

static bool find_index(struct draft *draft, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(draft->elf, i, segment); i++)
		if (segment->p_type == PT_GNU_EH_FRAME)
			return true;
	return false;
}

/* For a file without section headers.  The entries end with an empty one. */
static void add_by_segment(struct draft *draft)
{
	uint64_t address, skipped;
	GElf_Phdr segment;
	struct cursor in;
	uint8_t start[4];	/* a version, then the encodings of three fields */

	if (!find_index(draft, &segment))
		return;
	in = draft_bytes(draft, segment.p_offset, segment.p_filesz);
	cursor_copy(&in, start, sizeof(start));
	address = take_encoded(&in, start[1], segment.p_vaddr + sizeof(start));
	if (in.overrun || !elf_segment_at(draft->elf, address, &segment))
		return;
	skipped = address - segment.p_vaddr;
	add_section(draft, LAYER_EH_FRAME,
		    draft_bytes(draft, segment.p_offset + skipped, segment.p_filesz - skipped), address);
}

static void add_debug_frame(struct draft *draft, Elf *elf)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_section(elf, ".debug_frame", &header);
	Elf_Data *data;

	if (!section || (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
		return;
	data = elf_getdata(section, NULL);
	if (data && data->d_buf)
		add_section(draft, LAYER_DEBUG_FRAME, (struct cursor){ data->d_buf, data->d_size }, 0);
}

void add_frame_sections(struct draft *draft)
{
	Elf *expanded = elf_has_section(draft->elf, ".debug_frame") ? elf_expand_zstd(draft->elf) : NULL;
	GElf_Shdr header;

	if (elf_section(draft->elf, ".eh_frame", &header))
		add_section(draft, LAYER_EH_FRAME,
			    draft_bytes(draft, header.sh_offset, header.sh_size), header.sh_addr);
	else
		add_by_segment(draft);
	add_debug_frame(draft, expanded ?: draft->elf);
	elf_end(expanded);
}
