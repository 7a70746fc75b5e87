// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <unistd.h>

#include "symbols/elf_copy.h"
#include "symbols/image.h"
#include "symbols/symtab.h"
#include "symbols/untrusted.h"
#include "util/alloc.h"

/* To libdw: there is no such file.  Given NULL it would open the link's path itself, unchecked. */
#define NO_SHARED_DWARF	((Dwarf *)-1)

#define FIRST_WITH_PACKAGES	"0.191"

/* Takes over @elf, and returns @better if there is one. */
static Elf *replace_elf(Elf *elf, Elf *better)
{
	if (better)
		elf_end(elf);
	return better ?: elf;
}

struct image *image_new(Elf *elf, const struct wanted_file *origin)
{
	struct image *image = xcalloc(1, sizeof(*image));

	elf = replace_elf(elf, elf_restore_sections(elf));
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
	elf_end(image->for_dwarf);
	elf_end(image->shared);
	elf_end(image->debug);
	elf_end(image->elf);
	free(image);
}

/* libdw looks for a package beside the file that it has open, so that must be the one by this path. */
static Dwarf *begin_beside(struct image *image, const char *package)
{
	char *path = xstrndup(package, strlen(package) - strlen(".dwp"));
	FILE *file = is_settled_file(path) && is_settled_file(package) ? open_regular(path) : NULL;
	Elf *elf = file ? elf_begin(fileno(file), ELF_C_READ_MMAP, NULL) : NULL;
	struct build_id ours, its;
	Dwarf *dwarf = NULL;

	build_id_of_elf(image->elf, &ours);
	if (elf && build_id_of_elf(elf, &its) == !!ours.size && build_id_equal(&ours, &its))
		dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (dwarf) {
		elf_cntl(elf, ELF_C_FDREAD);
		image->for_dwarf = elf;
		image->package = PACKAGE_IN_USE;
	} else {
		elf_end(elf);
	}
	if (file)
		fclose(file);
	free(path);
	return dwarf;
}

static Dwarf *begin_dwarf(struct image *image)
{
	char *package = locate_package(image->origin);
	Dwarf *dwarf = NULL;

	if (!access(package, F_OK) && strverscmp(dwfl_version(NULL), FIRST_WITH_PACKAGES) < 0)
		image->package = PACKAGE_TOO_NEW;
	else
		dwarf = begin_beside(image, package);
	free(package);
	if (dwarf)
		return dwarf;
	image->for_dwarf = elf_expand_zstd(image->debug ?: image->elf);
	return dwarf_begin_elf(image->for_dwarf ?: image->debug ?: image->elf, DWARF_C_READ, NULL);
}

static Dwarf *get_dwarf(struct image *image)
{
	if (image->has_dwarf)
		return image->dwarf;
	image->has_dwarf = true;
	image->dwarf = begin_dwarf(image);
	if (image->dwarf)
		image->shared = locate_shared_debug(image->origin, image->dwarf);
	image->shared = replace_elf(image->shared, elf_expand_zstd(image->shared));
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

static const char *directory_of(const struct wanted_file *file)
{
	return intern_printf("%s%.*s", file->symfs, (int)(basename(file->path) - file->path), file->path);
}

size_t image_sources(struct image *image, uint64_t address, struct source_position *positions)
{
	size_t count;

	if (!image->has_sources) {
		source_index_init(&image->sources, get_dwarf(image));
		if (image->package == PACKAGE_IN_USE)
			image->sources.directory = directory_of(image->origin);
		go_table_open(&image->go, image->elf);
	}
	image->has_sources = true;
	count = source_find(&image->sources, address, positions);
	if (!positions->file)
		positions->file = go_source_at(&image->go, address, &positions->line, &positions->start_line);
	return count;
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
