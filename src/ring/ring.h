/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ring that a reader maps: a perf_event_mmap_page and 2^n data pages.
 *
 * It has one writer at a time, the owner of a CPU (see cpu/owner.h), so writing
 * needs no atomic operation.  The kernel maps the start of the data a second
 * time behind its end, so a record is contiguous even where it wraps.
 *
 *	writer					reader
 *	A: load-acquire data_tail		C: load-acquire data_head
 *	   write records			   read records
 *	B: store-release data_head		D: store-release data_tail
 *
 * B pairs with C, so that the reader sees whole records.  D pairs with A, so
 * that the writer overwrites only what has been read.  The reader can write
 * anywhere in the mapping; data_tail is all that is read back, and it only
 * decides whether a record is dropped.
 */
#ifndef PMUTAP_RING_RING_H
#define PMUTAP_RING_RING_H

#include <linux/sizes.h>
#include <linux/types.h>
#include <uapi/linux/perf_event.h>
#include <asm/barrier.h>

#include "cpu/owner.h"

/* The largest multiple of eight that a record's header can give as its size. */
#define PMUTAP_MAX_RECORD	(SZ_64K - sizeof(u64))

struct pmutap_ring {
	/* Only the writer changes these, except where noted. */
	u64 written;		/* bytes, ever; data_head, negated if backward */
	u64 limit;		/* records may be built in place up to here */
	u64 wake_at;		/* the reader is woken when "written" passes this */
	u64 quiet_until;	/* at most the lesser of those two */
	u64 mask;
	void *data;
	struct perf_event_mmap_page *page;
	u32 samples;		/* since wakeup_events last woke the reader */
	u32 paused;		/* set from anywhere */
	bool backward;
	bool overwrite;
	u64 lost;		/* records that no LOST record has told of yet */
	u64 size;
	u64 watermark;

	/* For the owner of the counter that the first page shows; see counter/user_page.c. */
	u64 time_zero, time_zero_at;

	struct page **pages;
	unsigned long nr_pages;	/* the first page included */
};

/*
 * Gives a zeroed @ring its pages, from @node if it can.  A @watermark of zero means half of the
 * ring.  These may sleep, and a ring that failed to initialise need not be destroyed.
 */
int pmutap_ring_init(struct pmutap_ring *ring, unsigned long data_pages, u32 watermark,
		     bool backward, bool overwrite, int node);
void pmutap_ring_destroy(struct pmutap_ring *ring);

/* The rest is for the ring's writer, and safe in an NMI. */

void *pmutap_ring_reopen(struct pmutap_ring *ring, size_t max_size);

static __always_inline void *pmutap_ring_next(const struct pmutap_ring *ring)
{
	return ring->data + (ring->written & ring->mask);
}

/* Whether such a record can be built at pmutap_ring_next() and published, and wakes nobody. */
static __always_inline bool pmutap_ring_fits_quietly(const struct pmutap_ring *ring, size_t max_size)
{
	return ring->written + max_size <= ring->quiet_until && !READ_ONCE(ring->paused);
}

/*
 * Where to build a record of at most @max_size bytes in place, to be followed
 * by pmutap_ring_publish() or by nothing.  NULL if the record has to be built
 * elsewhere and copied, which may still succeed.
 */
static __always_inline void *pmutap_ring_window(struct pmutap_ring *ring, size_t max_size)
{
	if (likely(ring->written + max_size <= ring->limit && !READ_ONCE(ring->paused)))
		return pmutap_ring_next(ring);
	return pmutap_ring_reopen(ring, max_size);
}

static __always_inline void pmutap_ring_publish_to(struct pmutap_ring *ring, u64 written)
{
	pmutap_assert_owner();
	ring->written = written;
	/* B, which pairs with the reader's C. */
	smp_store_release(&ring->page->data_head, written);
}

static __always_inline void pmutap_ring_publish(struct pmutap_ring *ring, size_t size)
{
	pmutap_ring_publish_to(ring, ring->written + size);
}

bool pmutap_ring_has_room(struct pmutap_ring *ring, size_t size);
void pmutap_ring_copy(struct pmutap_ring *ring, const void *record, size_t size);
void pmutap_ring_drop(struct pmutap_ring *ring);

static __always_inline bool pmutap_ring_past_watermark(const struct pmutap_ring *ring)
{
	return ring->written > ring->wake_at;
}

void pmutap_ring_raise_watermark(struct pmutap_ring *ring);

#endif /* PMUTAP_RING_RING_H */
