// SPDX-License-Identifier: GPL-2.0-only
#include <linux/clocksource.h>
#include <linux/math64.h>

#include "counter/context.h"
#include "counter/count.h"
#include "counter/counter.h"
#include "counter/user_page.h"
#include "event/event.h"
#include "event/read_format.h"
#include "unwind/arch.h"

/* From the user-readable clock to nanoseconds; zero if there is none. */
static u32 clock_mult, clock_shift;

/* The kernel does not export its own conversion, so ours is pinned to the present this often. */
#define PIN_INTERVAL	NSEC_PER_MSEC

static noinline void describe_page(struct pmutap_ring *ring, const struct pmutap_event *event, u64 now)
{
	struct perf_event_mmap_page *page = ring->page;
	u64 cycles;
	u32 khz;

	ring->time_zero_at = now;
	page->cap_user_rdpmc = event->config.user_read;
	page->pmc_width = event->config.user_read ? 32 : 0;
	if (!clock_mult || !pmutap_arch_user_clock(&cycles, &khz))
		return;
	ring->time_zero = local_clock() - mul_u64_u32_shr(cycles, clock_mult, clock_shift);

	page->time_mult = clock_mult;
	page->time_shift = clock_shift;
	page->time_zero = ring->time_zero;
	page->cap_user_time = 1;
	/* That promises the times in the records, which may be by another clock. */
	page->cap_user_time_zero = !event->encoder.clock;
}

void __pmutap_user_page_update(struct pmutap_counter *counter, u64 now)
{
	struct pmutap_event *event = counter->event;
	struct pmutap_ring *ring = pmutap_output_ring(&event->encoder.output);
	bool readable = event->config.user_read && counter->running;
	struct perf_event_mmap_page *page;
	struct pmutap_totals totals = {};

	pmutap_assert_context_owner(counter->ctx);
	if (!ring)
		return;
	page = ring->page;
	pmutap_counter_advance_time(counter, pmutap_context_time(counter->ctx, now));
	pmutap_totals_add(&totals, counter);

	WRITE_ONCE(page->lock, ++event->page_seq);
	/* With the next, pairs with the barriers in the reader's retry loop. */
	smp_wmb();

	page->index = readable ? event->config.source->user_index(&counter->meter) : 0;
	page->offset = counter->meter.count - (readable ? (s32)counter->meter.prev : 0);
	page->time_enabled = totals.running + totals.waiting;
	page->time_running = totals.running;
	if (unlikely(!ring->time_zero_at || (counter->running && now - ring->time_zero_at > PIN_INTERVAL)))
		describe_page(ring, event, now);
	if (clock_mult)
		page->time_offset = ring->time_zero - now;

	/* See above. */
	smp_wmb();
	WRITE_ONCE(page->lock, ++event->page_seq);
}

int pmutap_user_page_init(void)
{
	u64 cycles;
	u32 khz;

	if (!pmutap_arch_user_clock(&cycles, &khz))
		return 0;
	clocks_calc_mult_shift(&clock_mult, &clock_shift, khz, NSEC_PER_MSEC, 0);
	/* Readers shift a 32-bit one by this. */
	if (clock_shift == 32) {
		clock_shift--;
		clock_mult /= 2;
	}
	return 0;
}
