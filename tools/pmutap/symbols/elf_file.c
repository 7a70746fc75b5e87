// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "symbols/elf_file.h"
#include "symbols/untrusted.h"

Elf *open_elf(const char *path)
{
	FILE *file = open_regular(path);
	const void *bytes;
	size_t size;
	Elf *elf;

	if (!file)
		return NULL;
	elf_version(EV_CURRENT);
	elf = elf_begin(fileno(file), ELF_C_READ_MMAP, NULL);
	/* Keep no descriptor: a profile can have more files than the limit allows. */
	if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD))) {
		elf_end(elf);
		elf = NULL;
	}
	fclose(file);
	bytes = elf ? elf_rawfile(elf, &size) : NULL;
	if (bytes)
		survive_truncation(bytes, size);
	return elf;
}

int elf_machine(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) ? header.e_machine : EM_NONE;
}

Elf_Scn *elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, header)) {
		const char *found = elf_strptr(elf, names, header->sh_name);

		if (found && !strcmp(found, name) && header->sh_type != SHT_NOBITS)
			return section;
	}
	return NULL;
}

bool elf_has_section(Elf *elf, const char *name)
{
	GElf_Shdr header;

	return elf_section(elf, name, &header);
}

bool elf_address_of(Elf *elf, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}
