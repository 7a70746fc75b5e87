/* SPDX-License-Identifier: GPL-2.0-only */
/* The files whose code a recording may hit: their build ids, and copies of them. */
#ifndef PMUTAP_CACHE_BINARIES_H
#define PMUTAP_CACHE_BINARIES_H

#include "cache/copier.h"
#include "util/bytes.h"
#include "util/dict.h"

enum cache_policy {
	CACHE_NOTHING,
	CACHE_UNREACHABLE,	/* what cannot be found by its name: deleted, or in a container */
	CACHE_EVERYTHING,
};

struct binaries {
	enum cache_policy policy;
	struct copier copier;
	struct dict known;	/* by id and name: those mapped since the last binaries_save() */
	uint32_t saves;
	bool has_vdso;
	struct dict listed;	/* likewise: those that the current file's records name */
	struct dict inodes;	/* ids by inode, during a scan */
	struct dict hung;	/* the devices that gave no answer */
	struct inode_key {
		__u64 device, inode, generation, pid;
	} last_without_id;
	bool scanning;
};

/* @binaries must not move afterwards. */
__must_check int binaries_init(struct binaries *binaries, enum cache_policy policy);
/* Note what @map maps, and put its build id in the record if that has none. */
void binaries_note(struct binaries *binaries, struct perfdata_mmap2 *map);
/* While @on, many processes that map the same file cost one look at it. */
void binaries_scan(struct binaries *binaries, bool on);
/* As a file ends: start to bring the cache up to date, and forget what was noted. */
void binaries_save(struct binaries *binaries);
/* Likewise for the kernel's symbols; @layout changes whenever they do. */
void binaries_save_kallsyms(struct binaries *binaries, const struct build_id *id,
			    const char *layout);

/* @record goes into the current file. */
void binaries_written(struct binaries *binaries, const struct perf_event_header *record);
/* Append a build-id record for each binary that the current file names. */
void binaries_list(const struct binaries *binaries, struct bytes *out);
void binaries_begin_file(struct binaries *binaries);

#endif
