// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "perfdata/event.h"
#include "perfdata/event_name.h"
#include "util/alloc.h"

/* The fields, of eight bytes each, that come before ID in a sample ... */
#define BEFORE_ID	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define BEFORE_TID	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)
#define BEFORE_TIME	(BEFORE_TID | PERF_SAMPLE_TID)
/* ... and after it at the end of another record. */
#define AFTER_ID	(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define AFTER_TIME	(PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER)

void event_list_init(struct event_list *list)
{
	*list = (struct event_list){ .ids = DICT_OF(struct event_id) };
}

void event_list_free(struct event_list *list)
{
	while (list->count) {
		free(list->events[--list->count]->parts);
		free(list->events[list->count]);
	}
	free(list->events);
	dict_clear(&list->ids);
}

void event_list_restart(struct event_list *list)
{
	list->first = list->count;
	dict_clear(&list->ids);
}

struct event *event_list_add(struct event_list *list, const void *attr, size_t attr_size,
			     const void *ids, size_t nr_ids)
{
	struct event *event = xcalloc(1, sizeof(*event));

	memcpy(&event->attr, attr, min(attr_size, sizeof(event->attr)));
	event->name = event_default_name(&event->attr);
	for (size_t i = 0; i < nr_ids; i++) {
		struct event_id *id = dict_get(&list->ids, (const char *)ids + i * 8, 8, NULL);

		id->event = event;
	}
	*ARRAY_PUSH(list->events, list->count, list->capacity) = event;
	return event;
}

struct event_id *event_list_find_id(const struct event_list *list, uint64_t id)
{
	return dict_find(&list->ids, &id, sizeof(id));
}

static size_t offset_after(const struct perf_event_attr *attr, uint64_t fields)
{
	return sizeof(struct perf_event_header) +
	       __builtin_popcountll(attr->sample_type & fields) * sizeof(__u64);
}

size_t sample_pid_offset(const struct perf_event_attr *attr)
{
	return offset_after(attr, BEFORE_TID);
}

size_t sample_time_offset(const struct perf_event_attr *attr)
{
	return offset_after(attr, BEFORE_TIME);
}

/* The field that follows @before in a sample, or precedes @after in another record. */
static uint64_t peek(const struct perf_event_attr *attr, const struct perf_event_header *record,
		     uint64_t before, uint64_t after)
{
	const uint64_t *fields = (const uint64_t *)(record + 1);
	size_t count = (record->size - sizeof(*record)) / sizeof(*fields), index;

	if (record->type == PERF_RECORD_SAMPLE)
		index = __builtin_popcountll(attr->sample_type & before);
	else if (attr->sample_id_all)
		index = count - 1 - __builtin_popcountll(attr->sample_type & after);
	else
		return 0;
	return index < count ? fields[index] : 0;
}

struct event *event_of_record(const struct event_list *list,
			      const struct perf_event_header *record)
{
	const struct perf_event_attr *attr;
	const struct event_id *found;
	uint64_t id = 0;

	if (list->count <= list->first + 1)
		return list->count > list->first ? list->events[list->first] : NULL;
	/* All the events of a recording have their id in the same place. */
	attr = &list->events[list->first]->attr;
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		id = peek(attr, record, 0, 0);
	else if (attr->sample_type & PERF_SAMPLE_ID)
		id = peek(attr, record, BEFORE_ID, AFTER_ID);
	found = event_list_find_id(list, id);
	if (found)
		return found->event;
	/* What the recorder made up, such as the mappings at the start, has no id. */
	return id ? NULL : list->events[list->first];
}

uint64_t record_time(const struct event *event, const struct perf_event_header *record)
{
	if (!event || !(event->attr.sample_type & PERF_SAMPLE_TIME))
		return 0;
	return peek(&event->attr, record, BEFORE_TIME, AFTER_TIME);
}

bool event_is_clock(const struct event *event)
{
	return attr_is_clock(&event->attr);
}

uint64_t event_fixed_period(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!attr->freq)
		return attr->sample_period;
	return event_is_clock(event) && attr->sample_freq ? NSEC_PER_SEC / attr->sample_freq : 0;
}

bool event_has_states(const struct event *event)
{
	return event->state_weight[0] != event->weight;
}

bool event_describes_waits(const struct event *event)
{
	return event_is_clock(event) &&
	       !(~event->attr.sample_type & (PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT));
}

bool event_is_named(const struct event *event, const char *name)
{
	return event_name_matches(event->name, name) ||
	       event_name_matches(event_common_name(event->name, &event->attr), name);
}

const char *state_name(enum pmutap_thread_state state)
{
	static const char * const names[NR_STATES] = {
		[0] = "running",
		[PMUTAP_THREAD_RUNNING] = "running",
		[PMUTAP_THREAD_RUNNABLE] = "runnable",
		[PMUTAP_THREAD_BLOCKED] = "blocked",
	};

	return names[state];
}

const char *state_label(enum pmutap_thread_state state)
{
	return intern_printf("[%s]", state_name(state));
}
