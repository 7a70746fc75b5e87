/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writing the build-id cache; symbols/cache_layout.h has its layout.  Any number of
 * threads and recorders may do so at once.  Failure is a negative errno.
 */
#ifndef PMUTAP_CACHE_STORE_H
#define PMUTAP_CACHE_STORE_H

#include <stdint.h>

#include "cache/mapped_file.h"

#define CACHE_SIZE_ENV		"PMUTAP_CACHE_SIZE"
#define CACHE_DEFAULT_SIZE	(4ULL << 30)
/* One copy may take this part of it. */
#define CACHE_COPY_FRACTION	4

struct cache {
	char *dir;
	uint64_t limit;		/* on the bytes in our copies of binaries */
};

/* Whether the link for @file's id leads to a copy that deserves less trust than it does. */
bool cache_is_doubtful(const struct cache *cache, const struct opened_file *file);
/* @file was mapped as @name.  -E2BIG: it is too large.  -ESTALE: it changed as it was read. */
int cache_add_elf(const struct cache *cache, const char *name, const struct opened_file *file);
int cache_add_vdso(const struct cache *cache);
/* Reading all of kallsyms is slow, so it is done only if @layout is not as last time. */
int cache_add_kallsyms(const struct cache *cache, const struct build_id *id, const char *layout);

#endif
