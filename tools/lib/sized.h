/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * Copying structures that start with their own size.  The caller may have been built
 * against an older or a newer header, so its structure may be smaller or larger than ours.
 */
#ifndef LIBPMUTAP_SIZED_H
#define LIBPMUTAP_SIZED_H

#include <errno.h>
#include <linux/types.h>
#include <string.h>

/* Fill @ours, of @size bytes, from the caller's structure, which may be NULL. */
static inline int sized_read(void *ours, size_t size, const void *theirs)
{
	size_t given;

	memset(ours, 0, size);
	if (!theirs)
		return 0;
	given = *(const __u32 *)theirs;
	if (given < sizeof(__u32))
		return -EINVAL;
	for (size_t i = size; i < given; i++)
		if (((const char *)theirs)[i])
			return -E2BIG;
	memcpy(ours, theirs, given < size ? given : size);
	return 0;
}

/* Give the caller as much of @ours as it has room for, and say how much. */
static inline int sized_write(void *theirs, const void *ours, size_t size)
{
	__u32 *room = theirs;

	if (*room < sizeof(*room))
		return -EINVAL;
	if (size > *room)
		size = *room;
	memcpy(theirs, ours, size);
	*room = size;
	return 0;
}

#endif
