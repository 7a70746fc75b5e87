/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening an ELF file, and finding its sections and segments. */
#ifndef PMUTAP_SYMBOLS_ELF_FILE_H
#define PMUTAP_SYMBOLS_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>
#include <stdio.h>

/* NULL if it is no ELF file, or one that open_regular() refuses. */
struct Elf *open_elf(const char *path);
/* The same for a regular file that is open.  @fd may then be closed. */
struct Elf *open_elf_at(int fd);
/* The same for @file, which may be NULL, and is closed here. */
struct Elf *open_elf_in(FILE *file);

int elf_machine(Elf *elf);
/* The section of that name, if it has contents, or NULL. */
Elf_Scn *elf_section(Elf *elf, const char *name, GElf_Shdr *header);
bool elf_has_section(Elf *elf, const char *name);
/* The address at which the byte at @offset in the file is linked. */
bool elf_address_of(Elf *elf, uint64_t offset, uint64_t *address);
/* The loaded segment whose part in the file has @address. */
bool elf_segment_at(Elf *elf, uint64_t address, GElf_Phdr *segment);
/* The @size bytes that are linked at @address, or NULL. */
const void *elf_bytes_at(Elf *elf, uint64_t address, size_t size);

/* The pointer at @address, as it would be were the file loaded at zero; zero if there is none. */
uint64_t elf_pointer_at(Elf *elf, uint64_t address);
/* The address of the first such pointer in @section that has @value, or zero. */
uint64_t elf_find_pointer(Elf *elf, const char *section, uint64_t value);

#endif
