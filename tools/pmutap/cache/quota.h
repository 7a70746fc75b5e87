/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeping pmutap's own part of the build-id cache under its size.  The caller holds its lock. */
#ifndef PMUTAP_CACHE_QUOTA_H
#define PMUTAP_CACHE_QUOTA_H

#include <stdint.h>

#include "symbols/cache_layout.h"

/* Remove the copies used longest ago from the cache at @root until @size more bytes fit. */
void quota_make_room(int root, uint64_t limit, uint64_t size, enum trust trust);
/* The copy that the link for the id @hex leads to; empty if that is not one of ours. */
struct copy_name linked_copy(int root, const char *hex);

#endif
