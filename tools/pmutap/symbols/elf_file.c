// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/stat.h>

#include "symbols/elf_file.h"

FILE *open_regular(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
}

Elf *open_elf(const char *path)
{
	struct stat status;
	/* The files in /proc have no size, and to read some is to wait or to consume. */
	FILE *file = !stat(path, &status) && status.st_size ? open_regular(path) : NULL;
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
