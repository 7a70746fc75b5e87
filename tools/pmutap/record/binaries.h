/* SPDX-License-Identifier: GPL-2.0-only */
/* The files whose code a recording may hit: their build ids, and copies of them. */
#ifndef PMUTAP_RECORD_BINARIES_H
#define PMUTAP_RECORD_BINARIES_H

#include "record/bytes.h"
#include "symbols/build_id.h"

enum cache_policy {
	CACHE_NOTHING,
	CACHE_UNREACHABLE,	/* what cannot be found by its name: deleted, or in a container */
	CACHE_EVERYTHING,
};

struct binaries {
	enum cache_policy policy;
	void *known;		/* a tsearch(3) tree */
	void *inodes;		/* likewise: ids by inode, during a scan */
	bool scanning;
};

/* Note what @map maps, and put its build id in the record if that has none. */
void binaries_note(struct binaries *binaries, struct perfdata_mmap2 *map);
/* While @on, many processes that map the same file cost one look at it. */
void binaries_scan(struct binaries *binaries, bool on);
/* Bring the cache up to date. */
void binaries_save(struct binaries *binaries);
/* Append a build-id record for each. */
void binaries_list(const struct binaries *binaries, struct bytes *out);

void add_build_id_record(struct bytes *out, __u16 cpumode, const char *name,
			 const struct build_id *id);

#endif
