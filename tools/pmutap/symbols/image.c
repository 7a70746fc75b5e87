// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "symbols/image.h"
#include "symbols/symtab.h"
#include "util/alloc.h"

/* To libdw: there is no such file.  Given NULL it would open the link's path itself, unchecked. */
#define NO_SHARED_DWARF	((Dwarf *)-1)

struct image *image_new(Elf *elf, const struct wanted_file *origin)
{
	struct image *image = xcalloc(1, sizeof(*image));

	image->elf = elf;
	image->origin = origin;
	image->debug = locate_debug(origin, elf);
	image->eh_frame = dwarf_getcfi_elf(elf);
	image->unwind_rules = DICT_OF(Dwarf_Frame *);
	return image;
}

void image_free(struct image *image)
{
	Dwarf_Frame **rules;

	if (!image)
		return;
	dict_for_each(&image->unwind_rules, rules)
		free(*rules);
	dict_clear(&image->unwind_rules);
	source_index_free(&image->sources);
	range_table_free(&image->symbols);
	dwarf_cfi_end(image->eh_frame);
	dwarf_end(image->dwarf);
	dwarf_end(image->shared_dwarf);
	elf_end(image->shared);
	elf_end(image->debug);
	elf_end(image->elf);
	free(image);
}

static Dwarf *get_dwarf(struct image *image)
{
	if (image->has_dwarf)
		return image->dwarf;
	image->has_dwarf = true;
	image->dwarf = dwarf_begin_elf(image->debug ?: image->elf, DWARF_C_READ, NULL);
	if (image->dwarf)
		image->shared = locate_shared_debug(image->origin, image->dwarf);
	if (image->shared)
		image->shared_dwarf = dwarf_begin_elf(image->shared, DWARF_C_READ, NULL);
	if (image->shared_dwarf)
		dwarf_setalt(image->shared_dwarf, NO_SHARED_DWARF);
	if (image->dwarf)
		dwarf_setalt(image->dwarf, image->shared_dwarf ?: NO_SHARED_DWARF);
	return image->dwarf;
}

const struct range *image_function(struct image *image, uint64_t address)
{
	if (!image->has_symbols)
		symtab_read(image->elf, image->debug, &image->symbols);
	image->has_symbols = true;
	return range_table_find(&image->symbols, address);
}

const char *image_unit(struct image *image, const struct range *function)
{
	return symtab_unit(image->elf, image->debug, function);
}

size_t image_sources(struct image *image, uint64_t address, struct source_position *positions)
{
	if (!image->has_sources)
		source_index_init(&image->sources, get_dwarf(image));
	image->has_sources = true;
	return source_find(&image->sources, address, positions);
}

static Dwarf_Frame *rules_in(Dwarf_CFI *cfi, uint64_t address)
{
	Dwarf_Frame *rules;

	return cfi && !dwarf_cfi_addrframe(cfi, address, &rules) ? rules : NULL;
}

Dwarf_Frame *image_unwind_rules(struct image *image, uint64_t address)
{
	bool added;
	Dwarf_Frame **rules = dict_get(&image->unwind_rules, &address, sizeof(address), &added);

	if (added)
		*rules = rules_in(image->eh_frame, address) ?:
			 rules_in(dwarf_getcfi(get_dwarf(image)), address);
	return *rules;
}
