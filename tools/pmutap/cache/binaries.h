/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The binaries that the recorded processes map.  This makes sure that each MMAP2 record has
 * a build id, and asks the copier to put the files in the build-id cache, so that a report
 * finds them later.
 */
#ifndef PMUTAP_CACHE_BINARIES_H
#define PMUTAP_CACHE_BINARIES_H

#include "cache/copier.h"
#include "util/bytes.h"
#include "util/dict.h"

enum cache_policy {
	CACHE_NOTHING,
	/*
	 * Only files that a report could not open by name, because they are deleted or in a
	 * container.
	 */
	CACHE_UNREACHABLE,
	CACHE_EVERYTHING,
};

struct binaries {
	enum cache_policy policy;
	struct copier copier;
	struct dict known;	/* by id and name, those mapped since the last binaries_save() */
	uint32_t saves;
	bool has_vdso;
	struct dict listed;	/* by id and name, those that the current file's records name */
	struct dict inodes;	/* ids by inode, during a scan */
	struct dict hung;	/* the devices whose file systems did not answer in time */
	struct inode_key {
		__u64 device, inode, generation, pid;
	} last_without_id;
	bool scanning;
};

/* @binaries must not move afterwards. */
__must_check int binaries_init(struct binaries *binaries, enum cache_policy policy);
/* Note what @map maps, and put its build id in the record if that has none. */
void binaries_note(struct binaries *binaries, struct perfdata_mmap2 *map);
/*
 * Turn this on during a scan of /proc.  A file that many processes map is then opened only
 * once for its build id.
 */
void binaries_scan(struct binaries *binaries, bool on);
/*
 * Call this as a perf.data ends.  It asks for the copies that are still due, without
 * waiting for them, and forgets the binaries noted so far.
 */
void binaries_save(struct binaries *binaries);
/* Ask for a copy of the kernel's symbols.  @layout is a text that changes whenever they do. */
void binaries_save_kallsyms(struct binaries *binaries, const struct build_id *id,
			    const char *layout);

/* Note that @record is being written to the current perf.data, for binaries_list(). */
void binaries_written(struct binaries *binaries, const struct perf_event_header *record);
/* Append a build-id record for each binary that the current file names. */
void binaries_list(const struct binaries *binaries, struct bytes *out);
void binaries_begin_file(struct binaries *binaries);

#endif
