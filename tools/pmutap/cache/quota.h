/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeping pmutap's own part of the build-id cache within its size limit.  The caller must
 * have locked the cache's directory with flock().
 */
#ifndef PMUTAP_CACHE_QUOTA_H
#define PMUTAP_CACHE_QUOTA_H

#include <stdint.h>

#include "symbols/cache_layout.h"

/*
 * Remove the least recently used copies from the cache at @root, until @size more bytes fit
 * in @limit.  Copies of other users' files (TRUST_FOREIGN) may take only half of it.
 */
void quota_make_room(int root, uint64_t limit, uint64_t size, enum trust trust);
/*
 * The copy that the cache's link for the build id @hex leads to.  The name is empty if that
 * is not one of pmutap's.
 */
struct copy_name linked_copy(int root, const char *hex);

#endif
