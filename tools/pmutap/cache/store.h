/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Adding files to the build-id cache, whose layout is in symbols/cache_layout.h.  Any
 * number of threads and recorders may do so at once.  A failure is a negative errno.
 */
#ifndef PMUTAP_CACHE_STORE_H
#define PMUTAP_CACHE_STORE_H

#include <stdint.h>

#include "cache/mapped_file.h"
#include "util/bytes.h"

#define CACHE_SIZE_ENV		"PMUTAP_CACHE_SIZE"
#define CACHE_DEFAULT_SIZE	(4ULL << 30)
/* One copy may take at most the cache's size divided by this. */
#define CACHE_COPY_FRACTION	4

struct cache {
	char *dir;
	uint64_t limit;		/* on the bytes in our copies of binaries, and their tables */
};

/* Whether the link for @file's id leads to a copy that deserves less trust than it does. */
bool cache_is_doubtful(const struct cache *cache, const struct opened_file *file);
/*
 * Copy @file, which was mapped as @name.  Returns -E2BIG if it is too large, and -ESTALE if
 * it changed while it was read.
 */
int cache_add_elf(const struct cache *cache, const char *name, const struct opened_file *file);
/* The unwind table of @file.  Reading gives false if there is none, and does not check it. */
int cache_add_table(const struct cache *cache, const char *name, const struct opened_file *file,
		    const struct bytes *table);
bool cache_read_table(const struct cache *cache, const char *name, const struct opened_file *file,
		      struct bytes *table);
int cache_add_vdso(const struct cache *cache);
/*
 * Copy /proc/kallsyms.  Reading it is slow, so this does nothing if @layout is the same as
 * for the last copy.
 */
int cache_add_kallsyms(const struct cache *cache, const struct build_id *id, const char *layout);

#endif
