// SPDX-License-Identifier: LGPL-2.1-only
/*
 * The reader's side of a ring.
 *
 * An ordinary ring is read in place between its tail and its head.  An
 * overwrite ring is written downwards and never waits for the reader, so it is
 * paused and its records are copied out, in reverse, to be read from the copy.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pmutap.h"
#include "sized.h"

#define DEFAULT_BYTES	(512 * 1024)
#define RECORD_MAX	(UINT16_MAX + 1)

struct pmutap_ring {
	int event;
	bool overwrite;
	struct perf_event_mmap_page *control;
	char *data;
	size_t size;		/* of data */
	__u64 tail;		/* overwrite: the head when it was last copied */
	char *copy;		/* a record that wraps; overwrite: all of them */
	size_t unread;		/* overwrite: bytes at the end of the copy */
};

static size_t mapped_bytes(const struct pmutap_ring *ring)
{
	return getpagesize() + ring->size;
}

static int map(struct pmutap_ring *ring)
{
	int prot = ring->overwrite ? PROT_READ : PROT_READ | PROT_WRITE;

	ring->copy = malloc(ring->overwrite ? ring->size : RECORD_MAX);
	if (!ring->copy)
		return -ENOMEM;
	ring->control = mmap(NULL, mapped_bytes(ring), prot, MAP_SHARED, ring->event, 0);
	if (ring->control == MAP_FAILED)
		return -errno;
	ring->data = (char *)ring->control + getpagesize();
	ring->tail = ring->control->data_tail;
	return 0;
}

int pmutap_ring_map(int event, const struct pmutap_ring_opts *given, struct pmutap_ring **result)
{
	struct pmutap_ring_opts opts;
	struct pmutap_ring *ring;
	int err = sized_read(&opts, sizeof(opts), given);

	if (err)
		return err;
	if (opts.flags & ~PMUTAP_RING_OVERWRITE || opts.reserved || opts.pages & (opts.pages - 1))
		return -EINVAL;
	ring = calloc(1, sizeof(*ring));
	if (!ring)
		return -ENOMEM;

	ring->event = event;
	ring->overwrite = opts.flags & PMUTAP_RING_OVERWRITE;
	ring->size = (size_t)opts.pages * getpagesize() ?: DEFAULT_BYTES;
	err = map(ring);
	if (err) {
		free(ring->copy);
		free(ring);
		return err;
	}
	*result = ring;
	return 0;
}

void pmutap_ring_unmap(struct pmutap_ring *ring)
{
	if (!ring)
		return;
	munmap(ring->control, mapped_bytes(ring));
	free(ring->copy);
	free(ring);
}

/* Pairs with the writer's barrier between a record and the head that covers it. */
static __u64 load_head(const struct pmutap_ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static void locate(const struct pmutap_ring *ring, __u64 position, size_t bytes,
		   struct iovec span[2])
{
	size_t offset = position & (ring->size - 1);
	size_t first = bytes < ring->size - offset ? bytes : ring->size - offset;

	span[0] = (struct iovec){ ring->data + offset, first };
	span[1] = (struct iovec){ ring->data, bytes - first };
}

static void copy_out(const struct pmutap_ring *ring, __u64 position, size_t bytes, char *to)
{
	struct iovec span[2];

	locate(ring, position, bytes, span);
	memcpy(to, span[0].iov_base, span[0].iov_len);
	memcpy(to + span[0].iov_len, span[1].iov_base, span[1].iov_len);
}

/* The size of the record at @header, or 0 if it is not one within @room bytes. */
static size_t record_size(const struct perf_event_header *header, size_t room)
{
	size_t size = header->size;

	return size <= room && size % sizeof(*header) == 0 ? size : 0;
}

/*
 * Pausing does not wait for a writer that has already reserved its room, which
 * overwrites the oldest records.  Those that the head has since passed are dropped.
 */
static void drop_overwritten(struct pmutap_ring *ring, __u64 head)
{
	__u64 written;

	/* The copy is read before the head is; the writer stores them the other way round. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	written = head - load_head(ring);
	while (ring->unread && ring->unread + written > ring->size) {
		void *oldest = ring->copy + ring->size - ring->unread;

		ring->unread -= record_size(oldest, ring->unread) ?: ring->unread;
	}
}

static int take_snapshot(struct pmutap_ring *ring)
{
	size_t fresh;
	__u64 head;

	if (ioctl(ring->event, PERF_EVENT_IOC_PAUSE_OUTPUT, 1))
		return -errno;
	head = load_head(ring);
	fresh = ring->tail - head < ring->size ? ring->tail - head : ring->size;
	while (ring->unread < fresh) {
		__u64 position = head + ring->unread;
		void *header = ring->data + (position & (ring->size - 1));
		size_t size = record_size(header, fresh - ring->unread);

		if (!size)	/* the oldest record has lost its end to the newest */
			break;
		ring->unread += size;
		copy_out(ring, position, size, ring->copy + ring->size - ring->unread);
	}
	ring->tail = head;
	drop_overwritten(ring, head);
	return ioctl(ring->event, PERF_EVENT_IOC_PAUSE_OUTPUT, 0) ? -errno : 0;
}

ssize_t pmutap_ring_peek(struct pmutap_ring *ring, struct iovec span[2])
{
	__u64 bytes;

	if (ring->overwrite) {
		int err = ring->unread ? 0 : take_snapshot(ring);

		span[0] = (struct iovec){ ring->copy + ring->size - ring->unread, ring->unread };
		span[1] = (struct iovec){ ring->copy, 0 };
		return err ?: (ssize_t)ring->unread;
	}
	bytes = load_head(ring) - ring->tail;
	if (bytes > ring->size)
		return -EBADMSG;
	locate(ring, ring->tail, bytes, span);
	return bytes;
}

void pmutap_ring_release(struct pmutap_ring *ring, size_t bytes)
{
	if (ring->overwrite) {
		ring->unread -= bytes;
		return;
	}
	ring->tail += bytes;
	/* Pairs with the writer's load of the tail: we have read what it may now reuse. */
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

int pmutap_ring_read(struct pmutap_ring *ring, pmutap_record_fn fn, void *context)
{
	struct iovec span[2];
	ssize_t bytes = pmutap_ring_peek(ring, span);
	size_t done = 0;
	int stop = 0;

	if (bytes <= 0)
		return bytes;
	while (!stop && done < (size_t)bytes) {
		size_t first = span[0].iov_len;
		void *record = done < first ? (char *)span[0].iov_base + done :
					      (char *)span[1].iov_base + (done - first);
		size_t size = record_size(record, bytes - done);

		if (!size) {
			stop = -EBADMSG;
			break;
		}
		if (done < first && done + size > first) {
			copy_out(ring, ring->tail + done, size, ring->copy);
			record = ring->copy;
		}
		stop = fn(record, context);
		done += size;
	}
	pmutap_ring_release(ring, done);
	return stop;
}
