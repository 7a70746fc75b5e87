/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Libraries that are mapped straight out of an archive, such as a zip file.  They must be stored
 * there as they are, at the start of a page, so they can be found without knowing its format.
 */
#ifndef PMUTAP_SYMBOLS_ARCHIVE_H
#define PMUTAP_SYMBOLS_ARCHIVE_H

#include "symbols/elf_file.h"
#include "symbols/range_table.h"

/* Add the place of each such library in the file @fd to @members.  An ELF file has none. */
void archive_list(int fd, struct range_table *members);
/* One of those, or NULL. */
Elf *archive_open(int fd, const struct range *member);

#endif
