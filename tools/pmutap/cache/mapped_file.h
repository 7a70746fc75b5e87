/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Opening the file behind another process's mapping.  That process chooses the file's name,
 * can change what the name leads to at any moment, and may even serve the file system
 * itself.  So any of these calls may block for ever, and only the recorder's helper
 * processes make them.
 */
#ifndef PMUTAP_CACHE_MAPPED_FILE_H
#define PMUTAP_CACHE_MAPPED_FILE_H

#include <limits.h>
#include <sys/stat.h>

#include "symbols/cache_layout.h"

/* For a file of which only the name is known. */
#define ANY_INODE	UINT64_MAX

struct mapped_file {
	__u32 pid, tid;
	__u64 start, end;
	__u64 inode;		/* identifies the file if @id is empty */
	struct build_id id;
	bool may_be_empty;	/* it is no binary */
	char name[PATH_MAX];
};

/* A regular file, open for reading.  It has an id if the struct mapped_file had one. */
struct opened_file {
	int fd;
	struct stat status;
	struct build_id id;
	enum trust trust;
};

/*
 * Each returns true if it has opened the right file.  The first goes by the file's name, as
 * a reader of the recording would.
 */
bool open_by_name(const struct mapped_file *file, struct opened_file *found);
/*
 * This goes through the process's entries in /proc, so it finds a file that is deleted or
 * under another root.
 */
bool open_through_process(const struct mapped_file *file, struct opened_file *found);
/* This tries the name under the root of every process in turn, which is slow. */
bool open_in_any_root(const struct mapped_file *file, struct opened_file *found);

#endif
