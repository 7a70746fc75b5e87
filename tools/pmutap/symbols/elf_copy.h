/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * ELF files that libelf cannot read as they are stored, copied into a form that it can.  Each
 * function returns a new file, for elf_end(), or NULL if there is nothing to make.
 */
#ifndef PMUTAP_SYMBOLS_ELF_COPY_H
#define PMUTAP_SYMBOLS_ELF_COPY_H

#include "symbols/elf_file.h"

/* A file of the @size bytes at @bytes. */
struct Elf *elf_of_bytes(const void *bytes, size_t size);
/* The small file of symbols that is packed into .gnu_debugdata ("MiniDebugInfo"). */
Elf *elf_unpack_mini_debug(Elf *elf);
/* @elf with the sections expanded that zstd has compressed.  elfutils 0.188 knows only zlib. */
Elf *elf_expand_zstd(Elf *elf);
/* For a file without section headers: one that has those which its segments imply. */
Elf *elf_restore_sections(Elf *elf);

#endif
