/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening an ELF file, and finding its sections and segments. */
#ifndef PMUTAP_SYMBOLS_ELF_FILE_H
#define PMUTAP_SYMBOLS_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>

/* NULL if it is no ELF file, or one that open_regular() refuses. */
struct Elf *open_elf(const char *path);

int elf_machine(Elf *elf);
/* The section of that name, if it has contents, or NULL. */
Elf_Scn *elf_section(Elf *elf, const char *name, GElf_Shdr *header);
bool elf_has_section(Elf *elf, const char *name);
/* The address at which the byte at @offset in the file is linked. */
bool elf_address_of(Elf *elf, uint64_t offset, uint64_t *address);

#endif
