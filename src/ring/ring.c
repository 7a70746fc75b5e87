// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "ring/ring.h"

static u64 room(const struct pmutap_ring *ring)
{
	/* A, which pairs with the reader's D. */
	u64 tail = smp_load_acquire(&ring->page->data_tail);
	u64 unread = ring->written - (ring->backward ? -tail : tail);

	/* As in perf, the ring is never quite full.  A nonsensical tail leaves no room. */
	return unread < ring->size ? ring->size - unread - 1 : 0;
}

void *pmutap_ring_reopen(struct pmutap_ring *ring, size_t max_size)
{
	pmutap_assert_owner();
	if (ring->backward || ring->overwrite || ring->lost || READ_ONCE(ring->paused))
		return NULL;

	ring->limit = ring->written + room(ring);
	ring->quiet_until = min(ring->limit, ring->wake_at);
	if (ring->written + max_size > ring->limit)
		return NULL;
	return pmutap_ring_next(ring);
}

bool pmutap_ring_has_room(struct pmutap_ring *ring, size_t size)
{
	return size <= (ring->overwrite ? ring->size : room(ring));
}

/* There must be room. */
void pmutap_ring_copy(struct pmutap_ring *ring, const void *record, size_t size)
{
	u64 end = ring->written + size;

	pmutap_assert_owner();
	memcpy(ring->data + ((ring->backward ? -end : ring->written) & ring->mask), record, size);
	ring->written = end;
	/* B, which pairs with the reader's C. */
	smp_store_release(&ring->page->data_head, ring->backward ? -end : end);
}

/* Shuts the window too, so that the next record is preceded by a LOST record. */
void pmutap_ring_drop(struct pmutap_ring *ring)
{
	pmutap_assert_owner();
	ring->lost++;
	ring->limit = 0;
	ring->quiet_until = 0;
}

void pmutap_ring_raise_watermark(struct pmutap_ring *ring)
{
	ring->wake_at += roundup(ring->written - ring->wake_at, ring->watermark);
	ring->quiet_until = min(ring->limit, ring->wake_at);
}

static int map_pages(struct pmutap_ring *ring, int node)
{
	unsigned long again = min_t(u64, ring->size, SZ_64K) >> PAGE_SHIFT;

	ring->pages = kvcalloc(ring->nr_pages + again, sizeof(*ring->pages), GFP_KERNEL_ACCOUNT);
	if (!ring->pages)
		return -ENOMEM;

	for (unsigned long i = 0; i < ring->nr_pages; i++) {
		/* A ring that is too large must fail, not set off the OOM killer. */
		ring->pages[i] = alloc_pages_node(node, GFP_KERNEL_ACCOUNT | __GFP_ZERO |
						  __GFP_RETRY_MAYFAIL | __GFP_NOWARN, 0);
		if (!ring->pages[i] || fatal_signal_pending(current))
			return -ENOMEM;
		cond_resched();
	}
	for (unsigned long i = 0; i < again; i++)
		ring->pages[ring->nr_pages + i] = ring->pages[1 + i];

	ring->page = vmap(ring->pages, ring->nr_pages + again, VM_MAP, PAGE_KERNEL);
	return ring->page ? 0 : -ENOMEM;
}

int pmutap_ring_init(struct pmutap_ring *ring, unsigned long data_pages, u32 watermark,
		     bool backward, bool overwrite, int node)
{
	ring->nr_pages = 1 + data_pages;
	ring->size = data_pages * PAGE_SIZE;
	if (map_pages(ring, node)) {
		pmutap_ring_destroy(ring);
		return -ENOMEM;
	}
	ring->data = (void *)ring->page + PAGE_SIZE;
	ring->mask = ring->size - 1;
	ring->backward = backward;
	ring->overwrite = overwrite;
	ring->watermark = min_t(u64, watermark, ring->size) ?: ring->size / 2;
	ring->wake_at = ring->watermark;

	ring->page->cap_bit0_is_deprecated = 1;
	ring->page->size = offsetof(struct perf_event_mmap_page, __reserved);
	ring->page->data_offset = PAGE_SIZE;
	ring->page->data_size = ring->size;
	return 0;
}

void pmutap_ring_destroy(struct pmutap_ring *ring)
{
	if (ring->page)
		vunmap(ring->page);
	for (unsigned long i = 0; ring->pages && i < ring->nr_pages && ring->pages[i]; i++)
		put_page(ring->pages[i]);
	kvfree(ring->pages);
}
