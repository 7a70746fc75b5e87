// SPDX-License-Identifier: GPL-2.0-only
#include "counter/allocator.h"
#include "counter/context.h"
#include "counter/counter.h"
#include "event/event.h"
#include "ring/account.h"

static atomic64_t nr_alive;
static struct pmutap_allocator counter_allocator;

struct pmutap_counter *pmutap_counter_alloc(struct pmutap_event *event, bool atomic)
{
	struct pmutap_counter *counter;

	if (event->account && !pmutap_account_add_counter(event->account))
		return ERR_PTR(-EMFILE);
	counter = pmutap_alloc(&counter_allocator, atomic, event->cpu);
	if (!counter) {
		if (event->account)
			pmutap_account_sub_counter(event->account);
		return ERR_PTR(-ENOMEM);
	}
	atomic64_inc(&nr_alive);

	counter->event = event;
	counter->leader = counter;
	return counter;
}

void pmutap_counter_free(struct pmutap_counter *counter)
{
	if (counter->event->account)
		pmutap_account_sub_counter(counter->event->account);
	if (counter->ctx)
		pmutap_context_put(counter->ctx);
	pmutap_free(&counter_allocator, counter);
	atomic64_dec(&nr_alive);
}

u64 pmutap_counters_alive(void)
{
	return atomic64_read(&nr_alive);
}

struct pmutap_counter *pmutap_counter_find(struct pmutap_context *ctx,
					   const struct pmutap_event *event)
{
	struct pmutap_counter *counter;

	pmutap_assert_context_owner(ctx);
	hlist_for_each_entry(counter, pmutap_list_for(ctx, event), node)
		if (counter->event == event)
			break;
	return counter;
}

int pmutap_counters_init(void)
{
	pmutap_allocator_init(&counter_allocator, sizeof(struct pmutap_counter));
	return 0;
}

void pmutap_counters_exit(void)
{
	pmutap_allocator_exit(&counter_allocator);
}
