/* SPDX-License-Identifier: GPL-2.0-only */
/* A byte buffer that grows as it is appended to.  Start with zeroes, and free @data at the end. */
#ifndef PMUTAP_UTIL_BYTES_H
#define PMUTAP_UTIL_BYTES_H

#include <linux/types.h>
#include <stddef.h>

struct bytes {
	char *data;
	size_t size, capacity;
};

/*
 * Append @size bytes from @data, or zeroes if that is NULL.  Returns their address in the
 * buffer, which is valid until the next append.
 */
void *bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_add_u32(struct bytes *bytes, __u32 value);
/* Append @name and at least one NUL, up to a multiple of @align. */
void bytes_add_name(struct bytes *bytes, const char *name, size_t align);

#endif
