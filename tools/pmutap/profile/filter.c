// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pmutap.h>
#include <string.h>

#include "profile/filter.h"

static bool allows(const struct dict *set, const void *key, size_t size)
{
	return !set->count || dict_find(set, key, size);
}

bool filter_keeps(const struct filter *filter, const struct thread_label *thread, int cpu,
		  unsigned int state)
{
	return allows(&filter->pids, &thread->pid, sizeof(thread->pid)) &&
	       allows(&filter->tids, &thread->tid, sizeof(thread->tid)) &&
	       allows(&filter->comms, thread->comm, strlen(thread->comm)) &&
	       (!filter->cpus.count || cpu_list_has(&filter->cpus, cpu)) &&
	       (!filter->states || filter->states & 1U << (state ?: PMUTAP_THREAD_RUNNING));
}

static bool allows_name(const struct dict *set, const char *name)
{
	return name && allows(set, name, strlen(name));
}

bool filter_keeps_code(const struct filter *filter, const struct frame_list *stack, size_t self)
{
	const struct dso *dso = stack->frames[self]->dso;

	if (dso_in_kernel(dso) ? filter->hides_kernel : filter->hides_user)
		return false;
	if (!allows_name(&filter->dsos, dso->name) && !allows_name(&filter->dsos, dso->file.path) &&
	    !allows_name(&filter->dsos, basename(dso->file.path)))
		return false;
	/* What is inlined into a function is that function's code too. */
	for (;; self++) {
		const struct frame *frame = stack->frames[self];

		if (allows_name(&filter->symbols, frame->name) || allows_name(&filter->symbols, frame->symbol))
			return true;
		if (!frame->inlined)
			return false;
	}
}

bool filter_wants_event(const struct filter *filter, const struct event *event)
{
	const void *wanted;

	dict_for_each(&filter->events, wanted)
		if (event_is_named(event, dict_key(&filter->events, wanted)))
			return true;
	return !filter->events.count;
}

static uint64_t time_of(const struct filter *filter, const struct time_bound *bound,
			struct time_span samples, uint64_t if_open)
{
	switch (bound->base) {
	case TIME_ABSOLUTE:
		return bound->value;
	case TIME_RELATIVE:
		return samples.first + bound->value;
	case TIME_DATE:
		return max((int64_t)(bound->value - filter->date_offset), 0L);
	case TIME_SHARE:
		return samples.first + SCALE(samples.last - samples.first, bound->value, 1000000);
	default:
		return if_open;
	}
}

struct time_span filter_window(const struct filter *filter, struct time_span samples)
{
	return (struct time_span){
		time_of(filter, &filter->from, samples, 0),
		time_of(filter, &filter->until, samples, UINT64_MAX),
	};
}

bool window_keeps(struct time_span window, struct resolved_sample *sample)
{
	uint64_t length = sample->state ? min(sample->period, sample->until) : 0;
	uint64_t start = sample->until - length, end = sample->until;

	if (start >= window.first && end <= window.last)
		return true;
	start = max(start, window.first);
	end = min(end, window.last);
	sample->weight = end - start;
	return start < end;
}
