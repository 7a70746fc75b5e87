/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The layout of the build-id cache, which keeps copies of the code that was
 * running.  It is where perf has it: under $PERF_BUILDID_DIR, or else ~/.debug.
 * For the id 12abcd and the file name NAME, perf uses
 *
 *	NAME/12abcd/		holds "elf", "debug", "kallsyms" or "vdso"
 *	.build-id/12/abcd	is a relative link to that directory
 *
 * A recorded program chooses the names of its files, so pmutap never makes a
 * path from one.  Its copy of a binary is .pmutap/12abcd-CRC.TRUST/elf, where
 * CRC is the CRC-32 of NAME and TRUST is an enum trust.  The link leads to the
 * most trusted copy, and never to a foreign one.  An unwind table is the file
 * "table" in such a directory of its own.
 */
#ifndef PMUTAP_SYMBOLS_CACHE_LAYOUT_H
#define PMUTAP_SYMBOLS_CACHE_LAYOUT_H

#include "symbols/build_id.h"

#define COPIES_DIR	".pmutap"

/*
 * Anyone can give a file any build id, so a copy is trusted only as far as the file that it
 * was made from.
 */
enum trust {
	TRUST_FOREIGN,		/* another user decides what the file holds */
	TRUST_OWNER,		/* root's or ours, but deleted or in a container */
	TRUST_HOST,		/* root's or ours, and found by its name */
	NR_TRUSTS,
};

struct copy_name {
	char text[BUILD_ID_HEX_SIZE + 16];
};

/* The length of a mapping's @name without the " (deleted)" that the kernel may have added. */
size_t undeleted_length(const char *name);
/*
 * The name of the directory in COPIES_DIR that holds the copy of the file that was mapped
 * as @name.
 */
struct copy_name copy_name(const struct build_id *id, const char *name, enum trust trust);
/* The enum trust that such a @directory has in its name, or -1 if the name is not one of ours. */
int copy_trust(const char *directory);
/* The path of the copy itself, to be freed, or NULL. */
char *copy_path(const struct build_id *id, const char *name, enum trust trust);

#endif
