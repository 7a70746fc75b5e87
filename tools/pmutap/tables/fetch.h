/* SPDX-License-Identifier: GPL-2.0-only */
/* What a job's process does to get a table.  It may block for ever, or crash. */
#ifndef PMUTAP_TABLES_FETCH_H
#define PMUTAP_TABLES_FETCH_H

#include "cache/store.h"
#include "util/bytes.h"

struct table_subject {
	struct mapped_file file;
	/* If not zero, only the very file will do that a maps file shows with this and its inode. */
	dev_t device;
};

struct fetched_file {
	struct opened_file opened;	/* zeroes for the vDSO */
	Elf *elf;
};

/* False if @subject cannot be opened. */
bool fetch_file(const struct table_subject *subject, struct fetched_file *file);
/* Set @table, which is empty, to a valid table for it.  With @keep, one that had to be built is cached. */
void fetch_table(const struct table_subject *subject, const struct fetched_file *file,
		 const struct cache *cache, bool keep, struct bytes *table);

#endif
