// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "perfdata/cursor.h"
#include "perfdata/format.h"
#include "profile/profile.h"
#include "util/alloc.h"

/* The default of kernel.perf_event_max_stack. */
#define DEFAULT_MAX_STACK	127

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

/*
 * The idle task has tid 0, but so has every thread outside the recorder's pid namespace.
 * Only those wait, or have been in user space.
 */
static bool is_outsider(const struct sample *sample, unsigned int state)
{
	size_t user_frames;

	if (sample->tid)
		return false;
	sample_chain_depth(sample, &user_frames);
	return state > PMUTAP_THREAD_RUNNING || sample->mode == PERF_RECORD_MISC_USER ||
	       user_frames || sample->deferred || sample->registers;
}

static void count_sample(struct profile *profile, struct event *event,
			 const struct sample *sample, uint64_t weight)
{
	struct thread *thread = machine_thread(&profile->machine, sample->pid, sample->tid);
	struct entry entry = { .samples = sample->summed ?: 1, .weight = weight, .records = 1 };
	unsigned int state = state_of(event, sample);
	struct entry_key *key = profile->key;
	struct event *whole = event->whole;

	profile->seen += entry.samples;
	gap_log_count_samples(&profile->gaps, event, sample->time, entry.samples);
	key->thread = is_outsider(sample, state) ? &profile->machine.outsider : thread->label;
	if (!filter_keeps(&profile->options.filter, key->thread, sample->cpu, state) ||
	    !weigh(profile, sample, state, &entry.weight))
		return;

	key->event = whole;
	key->cpu = profile->options.by_cpu ? sample->cpu : -1;
	key->state = state;
	key->method = sample->method;
	key->depth = stack_of_sample(&profile->stacks, thread->space, sample, key->stack);
	if (sample->deferred)
		deferred_hold(&profile->deferred, sample, thread->space, key, &entry);
	else
		entry_add(&profile->entries, key, &entry);
	whole->samples += entry.samples;
	whole->weight += entry.weight;
	whole->state_weight[state] += entry.weight;
	whole->parts[event->part].weight += entry.weight;
}

/* A sample that read its group is one for each member, as heavy as that has counted since. */
static void count_group(struct profile *profile, const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_counts; i++) {
		const uint64_t *count = sample->counts + i * sample->count_stride;
		struct event_id *id = event_list_find_id(&profile->events, count[sample->id_offset]);
		/* An inherited event has one id, but a count for each thread. */
		uint64_t key[] = { (uintptr_t)id, id && id->event->attr.inherit ? sample->tid : 0 };
		uint64_t *last;

		if (!id)
			continue;
		last = dict_get(&profile->last_counts, key, sizeof(key), NULL);
		if (*count > *last)
			count_sample(profile, id->event, sample, *count - *last);
		*last = *count;
	}
}

static bool filter_has(const struct profile *profile, enum time_base base)
{
	return profile->options.filter.from.base == base || profile->options.filter.until.base == base;
}

void profile_cover(struct profile *profile, struct time_span span)
{
	struct time_span *own = &profile->recording.span, *all = &profile->span;

	own->last = max(own->last, span.last);
	all->last = max(all->last, span.last);
	if (own->first)
		return;
	own->first = span.first;
	/* The samples so far were chosen by a span that was too short. */
	if (profile->seen && !profile->read_before)
		profile->needs_span |= filter_has(profile, TIME_SHARE) ||
				       (filter_has(profile, TIME_RELATIVE) && span.first < all->first);
	if (!all->first || (span.first && span.first < all->first))
		all->first = span.first;
}

/* The kernel's perf just stops at its limit, which a recording need not state. */
static bool reaches_limit(struct event *event, const struct sample *sample)
{
	size_t limit = event->attr.sample_max_stack ?: DEFAULT_MAX_STACK, user, depth;

	if (sample->chain_length < limit)
		return false;
	depth = sample_chain_depth(sample, &user);
	/* In sums, the user frames can have a limit of their own. */
	if (sample->summed)
		return depth == limit || user == limit;
	event->deepest = max(event->deepest, depth);
	return depth == limit && event->deepest <= limit;
}

static uint64_t period_of(struct event *event, const struct sample *sample)
{
	uint64_t fixed;

	if (event->attr.sample_type & PERF_SAMPLE_PERIOD)
		return sample->period;
	fixed = event_fixed_period(event);
	event->whole->unweighed |= !fixed;
	return fixed ?: 1;
}

static bool take_sample(struct profile *profile, const struct perf_event_header *record,
			struct event *event)
{
	struct sample sample;

	if (!event || !sample_parse(&sample, &event->attr, record))
		return false;
	if (profile->joiner.done < profile->events.count)
		join_events(&profile->joiner, &profile->events, &profile->options.filter);
	if (!profile->recording.span.first && !profile->read_before)
		profile->needs_span |= filter_has(profile, TIME_SHARE);
	profile_cover(profile, (struct time_span){ sample.time, max(sample.time, sample.until) });
	event->whole->interrupts = profile->recording.interrupts;
	event->whole->summed |= !!sample.summed;
	sample.at_limit = !profile->recording.marks_cuts && reaches_limit(event, &sample);
	if (sample.nr_counts)
		count_group(profile, &sample);
	else
		count_sample(profile, event, &sample, period_of(event, &sample));
	return true;
}

/* @note is a sample's event, or the DSO that the record maps. */
static void deliver(void *context, const struct perf_event_header *record, void *note)
{
	struct profile *profile = context;
	bool good;

	if (record->type == PERF_RECORD_SAMPLE)
		good = take_sample(profile, record, note);
	else if (record->type == PERFDATA_RECORD_CALLCHAIN_DEFERRED)
		good = deferred_take_chain(&profile->deferred, record);
	else
		good = machine_apply(&profile->machine, record, note);
	if (good && record->type == PERF_RECORD_EXIT)
		deferred_end_thread(&profile->deferred, ((const struct perfdata_task *)record)->tid);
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
	else if (is_gap_record(record))
		profile->malformed += !gap_log_take(&profile->gaps, &profile->events, record);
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

static void add_duration(struct profile *profile)
{
	const struct recording *recording = &profile->recording;
	struct time_span window = filter_window(&profile->options.filter, profile->span);
	uint64_t first = max(window.first, recording->span.first);
	uint64_t last = min(window.last, recording->span.last);

	if (!recording->span.first || first > last)
		return;
	profile->duration += last - first;
	if (recording->dated)
		profile->date = min(profile->date ?: UINT64_MAX, first + recording->date_offset);
}

void profile_end_recording(struct profile *profile)
{
	profile_flush(profile);
	deferred_end(&profile->deferred);
	join_events(&profile->joiner, &profile->events, &profile->options.filter);
	add_duration(profile);
}

void profile_next_recording(struct profile *profile)
{
	/* Its kernel may be another, so the addresses so far need their names now. */
	stack_table_resolve(&profile->stacks);
	machine_restart(&profile->machine);
	event_list_restart(&profile->events);
	gap_log_restart(&profile->gaps);
	dict_clear(&profile->last_counts);
	order_free(&profile->order);
	profile->order = (struct order){ .deliver = deliver, .context = profile };
	profile->recording = (struct recording){};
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
	gap_log_init(&profile->gaps);
	stack_table_init(&profile->stacks, &profile->machine);
	profile->entries = DICT_OF(struct entry);
	profile->last_counts = DICT_OF(uint64_t);
	joiner_init(&profile->joiner);
	deferred_init(&profile->deferred, &profile->stacks, &profile->entries);
	profile->order = (struct order){ .deliver = deliver, .context = profile };
	profile->key = xmalloc(sizeof(*profile->key) + MAX_STACK_DEPTH * sizeof(uint32_t));
	return profile;
}

void profile_clear_samples(struct profile *profile)
{
	for (size_t i = 0; i < profile->events.count; i++) {
		struct event *event = profile->events.events[i];

		event->samples = 0;
		event->weight = 0;
		memset(event->state_weight, 0, sizeof(event->state_weight));
		for (size_t part = 0; part < event->nr_parts; part++)
			event->parts[part].weight = 0;
	}
	deferred_end(&profile->deferred);
	dict_clear(&profile->entries);
	stack_table_clear(&profile->stacks);
	dso_set_refresh(&profile->machine.dsos);
}

void profile_free(struct profile *profile)
{
	free(profile->key);
	order_free(&profile->order);
	deferred_free(&profile->deferred);
	joiner_free(&profile->joiner);
	dict_clear(&profile->last_counts);
	dict_clear(&profile->entries);
	stack_table_free(&profile->stacks);
	event_list_free(&profile->events);
	gap_log_free(&profile->gaps);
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
