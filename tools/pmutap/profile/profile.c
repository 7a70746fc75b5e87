// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "profile/cursor.h"
#include "profile/profile.h"
#include "util/alloc.h"

static unsigned int state_of(const struct event *event, const struct sample *sample)
{
	return event_is_clock(event) && sample->weight < NR_STATES ? sample->weight : 0;
}

/*
 * The part of a sample's weight that lies in the time window.  A wall-clock
 * sample can stand for a long wait, which ended when it was written.
 */
static bool weigh(const struct profile *profile, const struct sample *sample, bool lasts,
		  uint64_t *weight)
{
	struct time_span window = filter_window(&profile->options.filter, profile->span);
	uint64_t length = lasts ? min(*weight, sample->time) : 0;
	uint64_t start = sample->time - length, end = sample->time;

	if (start >= window.first && end <= window.last)
		return true;
	start = max(start, window.first);
	end = min(end, window.last);
	*weight = end - start;
	return start < end;
}

static void count_sample(struct profile *profile, struct event *event,
			 const struct sample *sample, uint64_t weight)
{
	struct thread *thread = machine_thread(&profile->machine, sample->pid, sample->tid);
	unsigned int state = state_of(event, sample);
	struct entry_key *key = profile->key;
	struct entry *entry;

	profile->seen++;
	if (!filter_keeps(&profile->options.filter, thread->label, sample->cpu, state) ||
	    !weigh(profile, sample, state, &weight))
		return;

	key->event = event;
	key->thread = thread->label;
	key->cpu = profile->options.by_cpu ? sample->cpu : -1;
	key->state = state;
	key->depth = stack_of_sample(&profile->stacks, thread->space, sample, key->stack);
	entry = dict_get(&profile->entries, key, sizeof(*key) + key->depth * sizeof(*key->stack),
			 NULL);
	entry->samples++;
	entry->weight += weight;
	event->samples++;
	event->weight += weight;
	event->state_weight[state] += weight;
}

/* A sample that read its group is one for each member, as heavy as that has counted since. */
static void count_group(struct profile *profile, const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_counts; i++) {
		const uint64_t *count = sample->counts + i * sample->count_stride;
		struct event_id *id = event_list_find_id(&profile->events, count[sample->id_offset]);

		if (!id)
			continue;
		if (*count > id->last_count)
			count_sample(profile, id->event, sample, *count - id->last_count);
		id->last_count = *count;
	}
}

static bool take_sample(struct profile *profile, const struct perf_event_header *record,
			struct event *event)
{
	struct sample sample;

	if (!event || !sample_parse(&sample, &event->attr, record))
		return false;
	if (!profile->span.first) {
		profile->span.first = sample.time;
		profile->needs_span = profile->options.filter.from.base == TIME_SHARE ||
				      profile->options.filter.until.base == TIME_SHARE;
	}
	profile->span.last = max(profile->span.last, sample.time);
	if (sample.nr_counts)
		count_group(profile, &sample);
	else
		count_sample(profile, event, &sample, sample.period);
	return true;
}

static bool take_loss(struct profile *profile, const struct perf_event_header *record)
{
	struct cursor in = { (const char *)(record + 1), record->size - sizeof(*record), false };

	if (record->type == PERF_RECORD_LOST) {
		cursor_u64(&in);
		profile->lost_records += cursor_u64(&in);
	} else {
		profile->lost_samples += cursor_u64(&in);
	}
	return !in.overrun;
}

/* @note is a sample's event, or the DSO that the record maps. */
static void deliver(void *context, const struct perf_event_header *record, void *note)
{
	struct profile *profile = context;
	bool good;

	if (record->type == PERF_RECORD_SAMPLE)
		good = take_sample(profile, record, note);
	else if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
		good = take_loss(profile, record);
	else
		good = machine_apply(&profile->machine, record, note);
	profile->malformed += !good;
}

static bool take_build_id(struct profile *profile, const struct perf_event_header *header)
{
	const struct perfdata_build_id *record = (const void *)header;
	unsigned int mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct cursor in = { (const char *)header, header->size, false };
	struct build_id id;

	if (!cursor_take(&in, 1, sizeof(*record)) || !cursor_string(&in, in.left))
		return false;
	build_id_set(&id, record->id,
		     header->misc & PERFDATA_MISC_BUILD_ID_SIZE ? record->size : sizeof(record->id));
	if (id.size && mode <= PERF_RECORD_MISC_USER)
		machine_set_build_id(&profile->machine, record->filename, &id,
				     mode == PERF_RECORD_MISC_KERNEL);
	return true;
}

void profile_feed(struct profile *profile, const struct perf_event_header *record)
{
	struct event *event;
	void *note;

	if (record->type == PERFDATA_RECORD_FINISHED_ROUND)
		order_end_round(&profile->order);
	else if (record->type == PERFDATA_RECORD_BUILD_ID)
		profile->malformed += !take_build_id(profile, record);
	if (record->type >= PERFDATA_RECORD_FIRST)
		return;

	event = event_of_record(&profile->events, record);
	note = event;
	if (record->type != PERF_RECORD_SAMPLE)
		note = machine_mapped_dso(&profile->machine, record);
	order_add(&profile->order, record, record_time(event, record), note);
}

void profile_flush(struct profile *profile)
{
	order_flush(&profile->order);
}

struct event *profile_add_event(struct profile *profile, const struct perf_event_attr *attr,
				const uint64_t *ids, size_t nr_ids, const char *name)
{
	struct event *event = event_list_add(&profile->events, attr, sizeof(*attr), ids, nr_ids);

	if (name)
		event->name = intern(name);
	return event;
}

struct profile *profile_new(const struct profile_options *options)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->options = *options;
	machine_init(&profile->machine, &options->symbols);
	event_list_init(&profile->events);
	stack_table_init(&profile->stacks, &profile->machine);
	profile->entries = DICT_OF(struct entry);
	profile->order = (struct order){ .deliver = deliver, .context = profile };
	profile->key = xmalloc(sizeof(*profile->key) + MAX_STACK_DEPTH * sizeof(uint32_t));
	return profile;
}

void profile_clear_samples(struct profile *profile)
{
	for (size_t i = 0; i < profile->events.count; i++) {
		struct event *event = profile->events.events[i];

		*event = (struct event){ .attr = event->attr, .name = event->name };
	}
	dict_clear(&profile->entries);
	stack_table_clear(&profile->stacks);
	dso_set_refresh(&profile->machine.dsos);
}

void profile_free(struct profile *profile)
{
	free(profile->key);
	order_free(&profile->order);
	dict_clear(&profile->entries);
	stack_table_free(&profile->stacks);
	event_list_free(&profile->events);
	machine_free(&profile->machine);
	free(profile);
}

static void list_frames(struct profile *profile, const struct entry_key *key,
			struct frame_list *list)
{
	list->count = 0;
	for (size_t i = 0; i < key->depth; i++) {
		const struct location *location = stack_location(&profile->stacks, key->stack[i]);

		if (list->count + location->nr_frames > list->capacity)
			list->frames = xgrow(list->frames, &list->capacity,
					     list->count + location->nr_frames, sizeof(*list->frames));
		for (size_t j = 0; j < location->nr_frames; j++)
			list->frames[list->count++] = &location->frames[j];
	}
}

bool stack_walk_next(struct stack_walk *walk)
{
	const struct dict *entries = &walk->profile->entries;

	while (walk->next < entries->count) {
		walk->entry = entries->values[walk->next++];
		walk->key = dict_key(entries, walk->entry);
		if (!walk->event || walk->key->event == walk->event) {
			list_frames(walk->profile, walk->key, &walk->stack);
			return true;
		}
	}
	free(walk->stack.frames);
	walk->stack = (struct frame_list){};
	return false;
}
