/* SPDX-License-Identifier: GPL-2.0-only */
/* Find, on this machine, the files that a recording names. */
#ifndef PMUTAP_SYMBOLS_LOCATE_H
#define PMUTAP_SYMBOLS_LOCATE_H

#include <elfutils/libdw.h>
#include <stdio.h>
#include <time.h>

#include "symbols/build_id.h"

/* What is worth asking debuginfod for. */
enum download {
	DOWNLOAD_NOTHING,
	DOWNLOAD_SYMBOLS,	/* a binary that is missing, or the debug file of a stripped one */
	DOWNLOAD_DWARF,
};

struct wanted_file {
	const char *path;
	struct build_id id;	/* with an id, a file may be taken from anywhere */
	const char *symfs;	/* the recorded machine's root; "" for this one's */
	int pid;		/* a process that had it mapped, or zero */
	time_t recorded;	/* when the recording ended, or zero */
	enum download download;
};

/* The binary, or NULL.  In that case *@rebuilt says whether a different build is at its path. */
Elf *locate_binary(const struct wanted_file *wanted, bool *rebuilt);
/* The same for a file of any kind that has no build id. */
FILE *locate_unidentified(const struct wanted_file *wanted, bool *rebuilt);
/* A file with the debug information or the symbols that @binary lacks, or NULL. */
Elf *locate_debug(const struct wanted_file *wanted, Elf *binary);
/*
 * dwz moves the debug information that several files share into one of its own.  Returns
 * that file for @dwarf, or NULL.
 */
Elf *locate_shared_debug(const struct wanted_file *wanted, Dwarf *dwarf);
/* The path at which the file of a split build's packed DWARF should be, to be freed. */
char *locate_package(const struct wanted_file *wanted);
/* The path of @leaf in the build-id cache, to be freed, or NULL. */
char *locate_in_cache(const struct build_id *id, const char *leaf);

#endif
