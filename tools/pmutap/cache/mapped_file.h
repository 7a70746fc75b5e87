/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Opening the file behind another process's mapping.  That process chooses the
 * name, can change what it leads to at any moment, and may serve the file
 * system itself, so any of these calls may never return.
 */
#ifndef PMUTAP_CACHE_MAPPED_FILE_H
#define PMUTAP_CACHE_MAPPED_FILE_H

#include <limits.h>
#include <sys/stat.h>

#include "symbols/cache_layout.h"

struct mapped_file {
	__u32 pid, tid;
	__u64 start, end;
	__u64 inode;		/* tells the file if @id is empty */
	struct build_id id;
	char name[PATH_MAX];
};

/* A regular ELF file, open for reading. */
struct opened_file {
	int fd;
	struct stat status;
	struct build_id id;
	enum trust trust;
};

/* By its name, as a reader of the recording would look for it. */
bool open_by_name(const struct mapped_file *file, struct opened_file *found);
/* Through its process, which may have another root, or a file that is deleted. */
bool open_through_process(const struct mapped_file *file, struct opened_file *found);
/* By its name in the root of every process in turn, which is slow. */
bool open_in_any_root(const struct mapped_file *file, struct opened_file *found);

#endif
