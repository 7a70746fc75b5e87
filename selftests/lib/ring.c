// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "ring.h"
#include "system.h"

int ring_try_map(struct ring *ring, int fd, size_t data_pages, int prot)
{
	char *map = mmap(NULL, (data_pages + 1) * page_size(), prot, MAP_SHARED, fd, 0);

	if (map == MAP_FAILED)
		return errno;
	*ring = (struct ring) {
		.page = (void *)map,
		.data = map + page_size(),
		.size = data_pages * page_size(),
		.record = malloc(UINT16_MAX),
	};
	if (!ring->record)
		die("out of memory");
	return 0;
}

void ring_map(struct ring *ring, int fd, size_t data_pages)
{
	int err = ring_try_map(ring, fd, data_pages, PROT_READ | PROT_WRITE);

	if (err)
		die("cannot map a ring of %zu pages: %s", data_pages, strerror(err));
}

void ring_unmap(struct ring *ring)
{
	must(munmap(ring->page, ring->size + page_size()));
	free(ring->record);
	memset(ring, 0, sizeof(*ring));
}

__u64 ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

__u64 ring_pending(const struct ring *ring)
{
	return ring_head(ring) - ring->page->data_tail;
}

static void release(struct ring *ring, __u64 tail)
{
	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
}

void ring_discard(struct ring *ring)
{
	release(ring, ring_head(ring));
}

const struct perf_event_header *ring_peek(struct ring *ring, __u64 position)
{
	size_t offset = position & (ring->size - 1);
	const struct perf_event_header *header = (const void *)(ring->data + offset);
	size_t size = header->size, first = ring->size - offset;

	if (offset % 8 || size % 8 || size < sizeof(*header) || size > ring->size)
		die("record of type %u at %llu has size %zu", header->type, position, size);
	if (first < size)
		ring->wrapped++;
	else
		first = size;
	memcpy(ring->record, header, first);
	memcpy(ring->record + first, ring->data, size - first);
	return ring->record;
}

const struct perf_event_header *ring_next(struct ring *ring)
{
	__u64 tail = ring->page->data_tail, pending = ring_pending(ring);
	const struct perf_event_header *header;

	if (!pending)
		return NULL;
	if (pending > ring->size)
		die("the head is %llu bytes ahead in a ring of %zu", pending, ring->size);
	header = ring_peek(ring, tail);
	if (header->size > pending)
		die("only %llu bytes of a record of %u are published", pending, header->size);
	release(ring, tail + header->size);
	return header;
}

const struct perf_event_header *ring_next_of(struct ring *ring, __u32 type)
{
	const struct perf_event_header *header;

	do
		header = ring_next(ring);
	while (header && header->type != type);
	return header;
}
