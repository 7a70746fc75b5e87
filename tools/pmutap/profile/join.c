// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/event_name.h"
#include "profile/join.h"
#include "util/alloc.h"

struct whole {
	struct event *event;
	struct dict parts;	/* a set of names, numbered as in the event */
};

void joiner_init(struct joiner *joiner)
{
	*joiner = (struct joiner){ .wholes = DICT_OF(struct whole) };
}

void joiner_free(struct joiner *joiner)
{
	struct whole *whole;

	dict_for_each(&joiner->wholes, whole)
		dict_clear(&whole->parts);
	dict_clear(&joiner->wholes);
}

static const char *name_to_join_by(const struct event *event, const struct filter *filter)
{
	const char *common = event_common_name(event->name, &event->attr);
	const void *wanted;

	dict_for_each(&filter->events, wanted) {
		const char *text = dict_key(&filter->events, wanted);

		if (event_name_matches(event->name, text) && !event_name_matches(common, text))
			return event->name;
	}
	return common;
}

static uint64_t pmu_of(const struct perf_event_attr *attr)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	return generic ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;
}

/* An event that one PMU counts twice over must not be added to itself. */
static size_t count_twins(struct dict *seen, const struct event *event)
{
	uint64_t key[] = { (uintptr_t)event->name, pmu_of(&event->attr) };

	return (*(size_t *)dict_get(seen, key, sizeof(key), NULL))++;
}

static void add_part(struct whole *whole, struct event *event, const char *common)
{
	struct event *sum = whole->event;
	bool added;

	event->whole = sum;
	event->part = dict_index(dict_get(&whole->parts, &event->name, sizeof(event->name), &added));
	if (added)
		*ARRAY_PUSH(sum->parts, sum->nr_parts, sum->parts_capacity) =
			(struct event_part){ event->name };
	if (sum->nr_parts > 1)
		sum->name = common;
	if (sum->period != event_fixed_period(event))
		sum->period = 0;
}

void join_events(struct joiner *joiner, struct event_list *list, const struct filter *filter)
{
	struct dict seen = DICT_OF(size_t);

	for (; joiner->done < list->count; joiner->done++) {
		struct event *event = list->events[joiner->done];
		const char *name = name_to_join_by(event, filter);
		uint64_t key[] = { (uintptr_t)name, count_twins(&seen, event), event_is_clock(event) };
		struct whole *whole = dict_get(&joiner->wholes, key, sizeof(key), NULL);

		if (!whole->event) {
			whole->event = event;
			event->period = event_fixed_period(event);
		}
		add_part(whole, event, name);
	}
	dict_clear(&seen);
}
