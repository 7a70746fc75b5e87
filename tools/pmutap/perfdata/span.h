/* SPDX-License-Identifier: GPL-2.0-only */
/* The unread records of a ring, in the two parts that pmutap_ring_peek() gives. */
#ifndef PMUTAP_PERFDATA_SPAN_H
#define PMUTAP_PERFDATA_SPAN_H

#include <sys/uio.h>

/* The address of the byte at @offset in the two parts of @span. */
static inline const void *span_at(const struct iovec span[2], size_t offset)
{
	if (offset < span[0].iov_len)
		return (const char *)span[0].iov_base + offset;
	return (const char *)span[1].iov_base + (offset - span[0].iov_len);
}

#endif
