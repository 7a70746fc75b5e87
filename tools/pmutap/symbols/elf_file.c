// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "perfdata/cursor.h"
#include "symbols/elf_file.h"
#include "symbols/untrusted.h"

Elf *open_elf_at(int fd)
{
	const void *bytes;
	size_t size;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	/* Keep no descriptor: a profile can have more files than the limit allows. */
	if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD))) {
		elf_end(elf);
		elf = NULL;
	}
	bytes = elf ? elf_rawfile(elf, &size) : NULL;
	if (bytes)
		survive_truncation(bytes, size);
	return elf;
}

Elf *open_elf_in(FILE *file)
{
	Elf *elf = file ? open_elf_at(fileno(file)) : NULL;

	if (file)
		fclose(file);
	return elf;
}

Elf *open_elf(const char *path)
{
	return open_elf_in(open_regular(path));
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

bool elf_segment_at(Elf *elf, uint64_t address, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(elf, i, segment); i++)
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return true;
	return false;
}

const void *elf_bytes_at(Elf *elf, uint64_t address, size_t size)
{
	struct cursor in = {};
	GElf_Phdr segment;

	in.at = elf_rawfile(elf, &in.left);
	if (!in.at || !elf_segment_at(elf, address, &segment))
		return NULL;
	cursor_take(&in, segment.p_offset + (address - segment.p_vaddr), 1);
	return in.overrun ? NULL : cursor_take(&in, size, 1);
}

/* The next relocation, from *@index on, that only adds the address at which the file is loaded. */
static bool next_relative(Elf_Data *relocations, int *index, GElf_Rela *relocation)
{
	while (gelf_getrela(relocations, (*index)++, relocation))
		if (relocation->r_info == R_X86_64_RELATIVE || relocation->r_info == R_AARCH64_RELATIVE)
			return true;
	return false;
}

static Elf_Data *dynamic_relocations(Elf *elf)
{
	GElf_Shdr header;

	return elf_getdata(elf_section(elf, ".rela.dyn", &header) ?: elf_section(elf, ".rela", &header), NULL);
}

uint64_t elf_pointer_at(Elf *elf, uint64_t address)
{
	const void *stored = elf_bytes_at(elf, address, sizeof(uint64_t));
	Elf_Data *relocations = dynamic_relocations(elf);
	GElf_Rela relocation;
	uint64_t value = 0;

	if (stored)
		memcpy(&value, stored, sizeof(value));
	for (int i = 0; !value && next_relative(relocations, &i, &relocation);)
		value = relocation.r_offset == address ? relocation.r_addend : 0;
	return value;
}

uint64_t elf_find_pointer(Elf *elf, const char *section, uint64_t value)
{
	Elf_Data *relocations = dynamic_relocations(elf);
	GElf_Rela relocation;
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_section(elf, section, &header), NULL);

	if (!data || !data->d_buf)
		return 0;
	for (size_t at = 0; at + sizeof(value) <= data->d_size; at += sizeof(value))
		if (!memcmp((const char *)data->d_buf + at, &value, sizeof(value)))
			return header.sh_addr + at;
	for (int i = 0; next_relative(relocations, &i, &relocation);)
		if (relocation.r_addend == value && relocation.r_offset - header.sh_addr < header.sh_size)
			return relocation.r_offset;
	return 0;
}
