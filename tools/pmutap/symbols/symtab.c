// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/go_table.h"
#include "symbols/startup.h"
#include "symbols/symtab.h"
#include "util/dict.h"

/* In a range's tag: its symbol had no size, so it ends where the next begins. */
#define UNSIZED		1
/* The rest of the tag is the number of the symbol that names its source file, or zero. */
#define UNIT_SHIFT	1

struct symbol_section {
	Elf *elf;
	Elf_Data *data;
	size_t names;
};

static struct symbol_section open_symbols(Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_section(elf, name, &header);

	if (!section)
		return (struct symbol_section){};
	return (struct symbol_section){ elf, elf_getdata(section, NULL), header.sh_link };
}

/* Gives the name, which may be empty, or NULL past the last symbol. */
static const char *get_symbol(const struct symbol_section *symbols, int index, GElf_Sym *symbol)
{
	if (!gelf_getsym(symbols->data, index, symbol))
		return NULL;
	return elf_strptr(symbols->elf, symbols->names, symbol->st_name) ?: "";
}

/*
 * Choose among aliases as perf does: one with a size, not weak, global, with
 * the fewest leading underscores, and the longest.
 */
static uint32_t rank_alias(const GElf_Sym *symbol, const char *name)
{
	uint32_t binding = GELF_ST_BIND(symbol->st_info);
	uint32_t plainness = 255 - min(strspn(name, "_"), 255UL);

	return 1U << 31 | !!symbol->st_size << 30 | (binding != STB_WEAK) << 29 |
	       (binding == STB_GLOBAL) << 28 | plainness << 16 | min(strlen(name), 0xffffUL);
}

static bool may_be_function(const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	/* Arm's mapping symbols, such as $x, mark what kind of code follows. */
	return *name && *name != '$' && symbol->st_shndx && symbol->st_shndx < SHN_LORESERVE &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE);
}

/* Returns whether any of them is local. */
static bool add_symbols(struct range_table *table, Elf *elf, const char *section_name)
{
	struct symbol_section symbols = open_symbols(elf, section_name);
	bool thumb_bit = elf_machine(elf) == EM_ARM, has_local = false;
	const char *name;
	GElf_Sym symbol;
	int unit = 0;

	for (int i = 0; (name = get_symbol(&symbols, i, &symbol)); i++) {
		uint64_t start = symbol.st_value & ~(uint64_t)thumb_bit;
		bool local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
		struct range *range;
		GElf_Shdr section;

		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			unit = *name ? i : 0;
		if (!may_be_function(&symbol, name) ||
		    !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) ||
		    !(section.sh_flags & SHF_EXECINSTR))
			continue;
		range = range_table_add(table, start, start + symbol.st_size);
		range->name = name;
		range->rank = rank_alias(&symbol, name);
		range->tag = local ? (uint32_t)unit << UNIT_SHIFT : 0;
		if (!symbol.st_size) {
			range->end = section.sh_addr + section.sh_size;
			range->tag |= UNSIZED;
		}
		has_local |= local;
	}
	return has_local;
}

static bool has_plt_entry(const GElf_Rela *relocation)
{
	uint32_t type = GELF_R_TYPE(relocation->r_info);

	return type != R_X86_64_TLSDESC && type != R_AARCH64_TLSDESC;
}

/* Where the first of @count entries is, and the size of each. */
static bool find_plt(Elf *elf, size_t count, uint64_t *first, uint64_t *size)
{
	int machine = elf_machine(elf);
	GElf_Shdr plt;

	*size = 16;
	if (machine == EM_X86_64 && elf_section(elf, ".plt.sec", &plt)) {
		*first = plt.sh_addr;
	} else if (machine == EM_X86_64 && elf_section(elf, ".plt", &plt)) {
		*first = plt.sh_addr + (elf_has_section(elf, ".dynamic") ? 16 : 0);
	} else if (machine == EM_AARCH64 && elf_section(elf, ".plt", &plt)) {
		*first = plt.sh_addr + 32;
		/* Branch protection makes the entries longer. */
		if (plt.sh_size == 32 + 24 * count)
			*size = 24;
	} else {
		return false;
	}
	return *first + *size * count <= plt.sh_addr + plt.sh_size;
}

/* The stubs come in the order of their slots in the GOT; the relocations need not. */
static void add_plt(struct range_table *table, Elf *elf)
{
	struct symbol_section symbols = open_symbols(elf, ".dynsym");
	uint64_t first_slot = UINT64_MAX, first, size;
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_section(elf, ".rela.plt", &header), NULL);
	GElf_Rela rela;
	size_t count = 0;

	for (int i = 0; gelf_getrela(data, i, &rela); i++) {
		count += has_plt_entry(&rela);
		first_slot = min(first_slot, rela.r_offset);
	}
	if (!count || !find_plt(elf, count, &first, &size))
		return;
	for (int i = 0; gelf_getrela(data, i, &rela); i++) {
		uint64_t index = (rela.r_offset - first_slot) / 8, start = first + index * size;
		GElf_Sym symbol;
		const char *name = get_symbol(&symbols, GELF_R_SYM(rela.r_info), &symbol);
		struct range *range;

		if (!name || index >= count)
			continue;
		range = range_table_add(table, start, start + size);
		range->name = intern_printf("%s" PLT_SUFFIX, *name ? name : "ifunc");
		range->rank = 1;
	}
}

static int32_t number_at(const Elf_Data *data, size_t offset)
{
	int32_t number;

	memcpy(&number, (const char *)data->d_buf + offset, sizeof(number));
	return number;
}

/*
 * An entry of .eh_frame is its length, a link, and then the function's start and size, both
 * of four bytes as all compilers write them.  Gives the end, or zero if they are otherwise.
 */
static uint64_t end_in_entry(const Elf_Data *entries, uint64_t base, uint64_t entry, uint64_t start)
{
	uint64_t at = entry - base;

	if (!entries || entries->d_size < 16 || at > entries->d_size - 16 ||
	    entry + 8 + number_at(entries, at + 8) != start)
		return 0;
	return start + (uint32_t)number_at(entries, at + 12);
}

/* A linker's index of .eh_frame holds the start of every function, named or not. */
static void add_unnamed(struct range_table *table, Elf *elf)
{
	static const unsigned char usual_format[] = {
		1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
		DW_EH_PE_datarel | DW_EH_PE_sdata4,
	};
	GElf_Shdr header, text, frames = {};
	Elf_Data *data = elf_rawdata(elf_section(elf, ".eh_frame_hdr", &header), NULL);
	Elf_Data *entries = elf_rawdata(elf_section(elf, ".eh_frame", &frames), NULL);

	if (!data || data->d_size < 12 || !elf_section(elf, ".text", &text) ||
	    memcmp(data->d_buf, usual_format, sizeof(usual_format)))
		return;
	for (size_t at = 12; at + 8 <= data->d_size; at += 8) {
		uint64_t start = header.sh_addr + number_at(data, at);
		uint64_t end = end_in_entry(entries, frames.sh_addr,
					    header.sh_addr + number_at(data, at + 4), start);

		if (start - text.sh_addr < text.sh_size)
			range_table_add(table, start, end ?: text.sh_addr + text.sh_size)->tag = UNSIZED;
	}
}

/*
 * Where the local symbols are stripped, the next symbol is not the next function.  One without
 * a size then reaches only as far as its unwind information.
 */
static void bound_by_unwind_tables(struct range_table *table, const struct range_table *unnamed)
{
	for (size_t i = 0; i < table->count; i++) {
		struct range *range = &table->ranges[i];
		const struct range *extent;

		if (!(range->tag & UNSIZED))
			continue;
		extent = range_table_find(unnamed, range->start);
		range->end = extent ? extent->end : range->start + 1;
	}
}

static void name_unnamed(struct range_table *table, uint64_t start, const char *name)
{
	struct range *range = (struct range *)range_table_find(table, start);

	if (range && range->start == start && !range->name)
		range->name = name;
}

/* End each unsized range at the next, and drop those that are labels inside a function. */
static void bound_unsized(struct range_table *table)
{
	uint64_t covered = 0;
	size_t kept = 0;

	for (size_t i = 0; i < table->count; i++) {
		struct range range = table->ranges[i];

		if (!(range.tag & UNSIZED))
			covered = max(covered, range.end);
		else if (range.start < covered)
			continue;
		else if (i + 1 < table->count)
			range.end = min(range.end, table->ranges[i + 1].start);
		table->ranges[kept++] = range;
	}
	table->count = kept;
}

static void add_go_names(struct range_table *table, Elf *elf)
{
	struct go_function function;
	struct go_table go;

	go_table_open(&go, elf);
	for (uint64_t i = 0; i < go.header.nr_functions; i++) {
		struct range *range;

		if (!go_function_at(&go, i, &function))
			continue;
		range = range_table_add(table, function.start, function.end);
		range->name = function.name;
		range->rank = 1;
	}
}

static Elf *with_symtab(Elf *elf, Elf *debug)
{
	return elf_has_section(debug, ".symtab") ? debug : elf;
}

void symtab_read(Elf *elf, Elf *debug, struct range_table *table)
{
	bool has_local = add_symbols(table, with_symtab(elf, debug), ".symtab");
	struct range_table unnamed = {};
	uint64_t entry, main_function;

	add_symbols(table, elf, ".dynsym");
	if (!has_local)
		add_go_names(table, elf);
	add_unnamed(&unnamed, elf);
	range_table_sort(&unnamed);
	/* The C library's start-up code has local functions, but pure assembly may have none. */
	if (!has_local && (unnamed.count || elf_has_section(elf, ".dynsym")))
		bound_by_unwind_tables(table, &unnamed);
	for (size_t i = 0; i < unnamed.count; i++)
		*range_table_add(table, 0, 0) = unnamed.ranges[i];
	range_table_free(&unnamed);
	add_plt(table, elf);
	range_table_sort(table);
	bound_unsized(table);
	if (startup_find(elf, &entry, &main_function)) {
		name_unnamed(table, entry, "_start");
		name_unnamed(table, main_function, "main");
	}
}

const char *symtab_unit(Elf *elf, Elf *debug, const struct range *function)
{
	uint32_t index = function->tag >> UNIT_SHIFT;
	struct symbol_section symbols;
	GElf_Sym symbol;

	if (!index)
		return NULL;
	symbols = open_symbols(with_symtab(elf, debug), ".symtab");
	return get_symbol(&symbols, index, &symbol);
}

static uint64_t value_in(Elf *elf, const char *section, const char *name)
{
	struct symbol_section symbols = open_symbols(elf, section);
	const char *found;
	GElf_Sym symbol;

	for (int i = 0; (found = get_symbol(&symbols, i, &symbol)); i++)
		if (symbol.st_shndx && !strcmp(found, name))
			return symbol.st_value;
	return 0;
}

uint64_t symtab_value(Elf *elf, const char *name)
{
	return value_in(elf, ".dynsym", name) ?: value_in(elf, ".symtab", name);
}
