/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One perf.data, as a file or a stream.  A file can be read at any moment: its
 * header always covers whole records that were written.
 */
#ifndef PMUTAP_PERFDATA_WRITER_H
#define PMUTAP_PERFDATA_WRITER_H

#include "perfdata/description.h"

struct writer {
	int fd;
	bool stream;			/* it cannot seek */
	bool unordered;			/* a record may be older than any round */
	int error;			/* the first; nothing is written after it */
	uint64_t size;			/* of all that was written */
	struct perfdata_header header;
	size_t time_offset;		/* in a sample */
	__u64 first_sample, last_sample;
};

void writer_begin(struct writer *writer, int fd, const struct description *description);

/* Write the records in @span.  Returns the bytes of those that got there whole. */
size_t writer_add_span(struct writer *writer, const struct iovec span[2]);
void writer_add(struct writer *writer, const void *records, size_t size);
/* After a pass over all the rings. */
void writer_end_round(struct writer *writer);
/* Complete the file, as far as there is room, and close it. */
void writer_finish(struct writer *writer, const struct description *description);

/* The address of the byte at @offset in the two parts of @span. */
static inline const void *span_at(const struct iovec span[2], size_t offset)
{
	if (offset < span[0].iov_len)
		return (const char *)span[0].iov_base + offset;
	return (const char *)span[1].iov_base + (offset - span[0].iov_len);
}

#endif
