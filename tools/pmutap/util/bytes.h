/* SPDX-License-Identifier: GPL-2.0-only */
/* A growing run of bytes, in which records and features are put together. */
#ifndef PMUTAP_UTIL_BYTES_H
#define PMUTAP_UTIL_BYTES_H

#include <linux/perf_event.h>
#include <stddef.h>

struct bytes {
	char *data;
	size_t size, capacity;
};

/* Append @size bytes, zeroes if @data is NULL.  The result lasts until the next call. */
void *bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_add_u32(struct bytes *bytes, __u32 value);
/* Append @name and at least one NUL, up to a multiple of @align. */
void bytes_add_name(struct bytes *bytes, const char *name, size_t align);

/* Append the @size bytes that a record starts with; returns where it is. */
size_t record_begin(struct bytes *bytes, __u32 type, __u16 misc, const void *start, size_t size);
/* Give the record at @offset all that was added since, and return it. */
struct perf_event_header *record_end(struct bytes *bytes, size_t offset);

#endif
