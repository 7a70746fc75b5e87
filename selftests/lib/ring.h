/* SPDX-License-Identifier: GPL-2.0-only */
/* A strict reader of perf's ring: a malformed record fails the test. */
#ifndef SELFTESTS_RING_H
#define SELFTESTS_RING_H

#include <linux/perf_event.h>
#include <stddef.h>

struct ring {
	struct perf_event_mmap_page *page;
	const char *data;
	size_t size;		/* of the data */
	void *record;		/* a copy of the last record, in one piece */
	__u64 wrapped;		/* records that lay across the end */
};

/* Zero, or the errno of mmap(). */
int ring_try_map(struct ring *ring, int fd, size_t data_pages, int prot);
void ring_map(struct ring *ring, int fd, size_t data_pages);
void ring_unmap(struct ring *ring);

__u64 ring_head(const struct ring *ring);
/* Bytes that are written and not yet consumed. */
__u64 ring_pending(const struct ring *ring);
void ring_discard(struct ring *ring);

/* The record at a position; it is valid until the next call on this ring. */
const struct perf_event_header *ring_peek(struct ring *ring, __u64 position);
/* Consume the oldest record, or return NULL. */
const struct perf_event_header *ring_next(struct ring *ring);
/* Consume records up to and including the next of one type. */
const struct perf_event_header *ring_next_of(struct ring *ring, __u32 type);

#endif /* SELFTESTS_RING_H */
