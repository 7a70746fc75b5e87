// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/stat.h>

#include "perfdata/cursor.h"
#include "perfdata/format.h"
#include "perfdata/note.h"
#include "perfdata/reader.h"
#include "profile/place.h"
#include "profile/stream.h"
#include "symbols/jit_dump.h"
#include "symbols/untrusted.h"
#include "util/alloc.h"

/* The default of kernel.perf_event_max_stack. */
#define DEFAULT_MAX_STACK	127

static unsigned int state_of(const struct event *event, const struct sample *sample)
{
	return event_is_clock(event) && sample->weight < NR_STATES ? sample->weight : 0;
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

static const struct thread_label *label_of(struct sample_stream *stream, struct thread *thread,
					   const struct sample *sample, unsigned int state)
{
	if (is_outsider(sample, state))
		return &stream->machine.outsider;
	if (sample->cgroup)
		machine_set_cgroup(&stream->machine, thread, sample->cgroup);
	return thread->label;
}

static void emit(void *context, const struct resolved_sample *sample)
{
	const struct sample_stream *stream = context;

	for (struct sample_consumer *to = stream->consumers; to; to = to->next)
		to->consume(to->context, sample);
}

static void emit_rejected(const struct sample_stream *stream, struct resolved_sample *sample)
{
	sample->weight = 0;
	sample->samples = 0;
	for (struct sample_consumer *to = stream->consumers; to; to = to->next)
		if (to->sees_all)
			to->consume(to->context, sample);
}

/* What the module has added to a sample of the wall clock. */
union description {
	struct pmutap_wait_info wait;
	struct pmutap_waker waker;
};

static void describe(struct resolved_sample *sample, const struct sample *raw, union description *room)
{
	if (raw->weight == PMUTAP_THREAD_WAKING &&
	    sample_raw_struct(raw, room, sizeof(room->waker), sizeof(room->waker))) {
		room->waker.comm[sizeof(room->waker.comm) - 1] = '\0';
		sample->waker = &room->waker;
	} else if (sample->waiting && sample_raw_struct(raw, room, sizeof(room->wait),
							offsetof(struct pmutap_wait_info, inode))) {
		room->wait.name[sizeof(room->wait.name) - 1] = '\0';
		sample->wait = &room->wait;
		if (sample->state == PMUTAP_THREAD_BLOCKED && room->wait.woken)
			sample->until = min(sample->time, (uint64_t)room->wait.woken);
	}
}

static bool keeps(struct sample_stream *stream, struct resolved_sample *sample)
{
	stream->totals.samples += sample->samples;
	gap_log_count_samples(&stream->gaps, sample->event, sample->time, sample->samples);
	return !stream->skims && filter_keeps(&stream->filter, sample->thread, sample->cpu, sample->state) &&
	       (!filter_has_window(&stream->filter) ||
		window_keeps(filter_window(&stream->filter, stream->span), sample));
}

static bool keeps_code(struct sample_stream *stream, const struct resolved_sample *sample)
{
	stack_frames(&stream->stacks, sample->stack, sample->waiting ? sample->depth : 1, &stream->frames);
	return filter_keeps_code(&stream->filter, &stream->frames, self_frame(&stream->frames, sample->waiting));
}

static void add_to_totals(const struct resolved_sample *sample)
{
	struct event *whole = sample->event->whole;

	whole->samples += sample->samples;
	whole->weight += sample->weight;
	whole->state_weight[sample->state] += sample->weight;
	whole->parts[sample->event->part].weight += sample->weight;
}

static void resolve(struct sample_stream *stream, struct event *event, const struct sample *raw,
		    uint64_t weight)
{
	struct thread *thread = machine_thread(&stream->machine, raw->pid, raw->tid);
	unsigned int state = state_of(event, raw);
	struct resolved_sample sample = {
		.event = event,
		.thread = label_of(stream, thread, raw, state),
		.time = raw->time,
		.until = raw->time,
		.cpu = raw->cpu,
		.state = state,
		.method = raw->method,
		.waiting = state > PMUTAP_THREAD_RUNNING,
		.python_flags = raw->python_flags,
		.period = weight,
		.weight = weight,
		.samples = raw->summed ?: 1,
		.records = 1,
		.stack = stream->stack,
		.ip = raw->ip,
		.address = raw->address,
		.raw = raw->raw,
		.raw_size = raw->raw_size,
	};
	bool described = event_describes_waits(event), kept;
	union description room;

	if (described)
		describe(&sample, raw, &room);
	kept = !raw->is_note && keeps(stream, &sample);
	if (!kept && !(described && stream->resolves_all))
		return;

	machine_advance(&stream->machine, thread->space, raw->time ?: UINT64_MAX);
	sample.depth = stack_of_sample(&stream->stacks, thread->space, raw, stream->stack);
	/* The kernel's frames of a waker that is no thread tell what it is. */
	if (!sample.waker || sample.waker->context == PMUTAP_WAKER_THREAD)
		sample.depth = splice_python(&stream->splicer, raw, stream->machine.dsos.options.python,
					     stream->stack, sample.depth);
	if (kept && filter_looks_at_code(&stream->filter))
		kept = keeps_code(stream, &sample);
	if (kept)
		add_to_totals(&sample);
	if (kept && raw->deferred && !described)
		deferred_hold(&stream->deferred, &sample, raw->tid, raw->cookie, thread->space);
	else if (kept)
		emit(stream, &sample);
	else if (described)
		emit_rejected(stream, &sample);
}

/* A sample that read its group is one for each member, as heavy as that has counted since. */
static void resolve_group(struct sample_stream *stream, const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_counts; i++) {
		const uint64_t *count = sample->counts + i * sample->count_stride;
		struct event_id *id = event_list_find_id(&stream->events, count[sample->id_offset]);
		/* An inherited event has one id, but a count for each thread. */
		uint64_t key[] = { (uintptr_t)id, id && id->event->attr.inherit ? sample->tid : 0 };
		uint64_t *last;

		if (!id)
			continue;
		last = dict_get(&stream->last_counts, key, sizeof(key), NULL);
		if (*count > *last)
			resolve(stream, id->event, sample, *count - *last);
		*last = *count;
	}
}

/* The samples of the current recording span these times, at least. */
static void cover(struct sample_stream *stream, struct time_span span)
{
	struct time_span *own = &stream->recording_span, *all = &stream->span;

	own->last = max(own->last, span.last);
	all->last = max(all->last, span.last);
	if (own->first)
		return;
	own->first = span.first;
	/* The samples so far were chosen by a span that was too short. */
	if (stream->totals.samples && !stream->read_before)
		stream->needs_span |= filter_has(&stream->filter, TIME_SHARE) ||
				       (filter_has(&stream->filter, TIME_RELATIVE) &&
				       span.first < all->first);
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

static bool take_sample(struct sample_stream *stream, const struct perf_event_header *record,
			struct event *event)
{
	struct sample sample;

	if (!event || !sample_parse(&sample, &event->attr, record))
		return false;
	if (stream->joiner.done < stream->events.count)
		join_events(&stream->joiner, &stream->events, &stream->filter);
	if (sample.is_note) {
		resolve(stream, event, &sample, 0);
		return true;
	}
	if (!stream->recording_span.first && !stream->read_before)
		stream->needs_span |= filter_has(&stream->filter, TIME_SHARE);
	cover(stream, (struct time_span){ sample.time, max(sample.time, sample.until) });
	event->whole->interrupts = stream->recording.interrupts;
	event->whole->summed |= !!sample.summed;
	if (stream->recording.by_tables && sample.method == WALK_FRAME_POINTERS)
		sample.method = WALK_TABLES;
	sample.at_limit = !stream->recording.marks_cuts && reaches_limit(event, &sample);
	if (sample.nr_counts)
		resolve_group(stream, &sample);
	else
		resolve(stream, event, &sample, period_of(event, &sample));
	return true;
}

static bool take_switch(struct sample_stream *stream, const struct perf_event_header *record,
			const struct event *event)
{
	struct time_span window = filter_window(&stream->filter, stream->span);
	struct resolved_sample where;
	struct sample id;

	if (!event || !sample_parse_id(&id, &event->attr, record) ||
	    (record->type == PERF_RECORD_SWITCH_CPU_WIDE && record->size < sizeof(struct perfdata_switch)))
		return false;
	where = (struct resolved_sample){
		event, machine_thread(&stream->machine, id.pid, id.tid)->label, id.time, id.time, id.cpu,
	};
	if (!filter_keeps(&stream->filter, where.thread, id.cpu, 0) || id.time < window.first || id.time > window.last)
		return true;
	for (struct sample_consumer *to = stream->consumers; to; to = to->next)
		if (to->on_switch)
			to->on_switch(to->context, &where, record);
	return true;
}

static bool is_switch(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

/* @note is the event of a sample or a switch, or the DSO that the record maps. */
static void deliver(void *context, const struct perf_event_header *record, void *note)
{
	struct sample_stream *stream = context;
	bool good;

	if (record->type == PERF_RECORD_SAMPLE)
		good = take_sample(stream, record, note);
	else if (is_switch(record))
		good = take_switch(stream, record, note);
	else if (record->type == PERFDATA_RECORD_CALLCHAIN_DEFERRED)
		good = deferred_take_chain(&stream->deferred, record);
	else
		good = machine_apply(&stream->machine, record, note);
	if (good && record->type == PERF_RECORD_EXIT)
		deferred_end_thread(&stream->deferred, ((const struct perfdata_task *)record)->tid);
	stream->totals.malformed += !good;
}

static bool take_build_id(struct sample_stream *stream, const struct perf_event_header *header)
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
		machine_set_build_id(&stream->machine, record->filename, &id,
				     mode == PERF_RECORD_MISC_KERNEL);
	return true;
}

struct code_taker {
	struct machine *machine;
	const __u32 *pid;
	bool timeless;
};

static void add_code(const struct jit_code *code, void *context)
{
	const struct code_taker *taker = context;
	struct jit_code copy = *code;

	copy.time = taker->timeless ? 0 : code->time;
	jit_history_add(dso_set_history(&taker->machine->dsos, *taker->pid, true), &copy, taker->machine->reached);
}

static bool take_code(struct sample_stream *stream, const struct perf_event_header *record)
{
	struct code_taker taker = { &stream->machine, &((const struct perfdata_code *)record)->pid };

	return stream->read_before || jit_code_read(record, add_code, &taker);
}

/* perf keeps only the name of a jitdump file.  Its times are of use if perf's clock was the same. */
static void read_jit_dump(struct sample_stream *stream, const struct event *event,
			  const struct perfdata_mmap2 *map, const struct dso *dso)
{
	struct code_taker taker = {
		&stream->machine, &map->pid, !event->attr.use_clockid || event->attr.clockid != CLOCK_MONOTONIC,
	};
	FILE *file = open_regular(intern_printf("%s%s", dso->file.symfs, dso->file.path));
	struct jit_dump dump = {};
	struct stat status;

	if (!file)
		return;
	if (!fstat(fileno(file), &status) && (*dso->file.symfs || status.st_ino == map->ino))
		jit_dump_read(&dump, file, add_code, &taker);
	jit_dump_free(&dump);
	fclose(file);
}

static struct dso *take_mapping(struct sample_stream *stream, const struct event *event,
				const struct perf_event_header *record)
{
	struct dso *dso = machine_mapped_dso(&stream->machine, record);

	if (dso && event && record->type == PERF_RECORD_MMAP2 && !stream->recording.by_pmutap &&
	    !stream->read_before && is_jit_dump(dso->file.path))
		read_jit_dump(stream, event, (const void *)record, dso);
	return dso;
}

void stream_feed(struct sample_stream *stream, const struct perf_event_header *record)
{
	struct event *event;
	void *note;

	if (stream->resolves_all)
		record = note_in(record) ?: record;
	if (record->type == PERFDATA_RECORD_FINISHED_ROUND)
		order_end_round(&stream->order);
	else if (record->type == PERFDATA_RECORD_BUILD_ID)
		stream->totals.malformed += !take_build_id(stream, record);
	else if (is_gap_record(record))
		stream->totals.malformed += !gap_log_take(&stream->gaps, &stream->events, record);
	else if (is_update(record, PERFDATA_UPDATE_PYTHON))
		stream->totals.malformed += !splicer_take_line(&stream->splicer, record);
	else if (is_update(record, PERFDATA_UPDATE_CODE))
		stream->totals.malformed += !take_code(stream, record);
	if (record->type >= PERFDATA_RECORD_FIRST)
		return;

	event = event_of_record(&stream->events, record);
	note = event;
	if (record->type != PERF_RECORD_SAMPLE && !is_switch(record))
		note = take_mapping(stream, event, record);
	order_add(&stream->order, record, record_time(event, record), note);
}

void stream_flush(struct sample_stream *stream)
{
	order_flush(&stream->order);
}

static void add_duration(struct sample_stream *stream)
{
	const struct metadata *recording = &stream->recording;
	struct time_span window = filter_window(&stream->filter, stream->span);
	uint64_t first = max(window.first, stream->recording_span.first);
	uint64_t last = min(window.last, stream->recording_span.last);

	if (!stream->recording_span.first || first > last)
		return;
	stream->duration += last - first;
	if (recording->dated)
		stream->date = min(stream->date ?: UINT64_MAX, first + recording->date_offset);
}

void stream_end_recording(struct sample_stream *stream)
{
	stream_flush(stream);
	deferred_end(&stream->deferred);
	join_events(&stream->joiner, &stream->events, &stream->filter);
	add_duration(stream);
}

void stream_next_recording(struct sample_stream *stream)
{
	/* Its kernel may be another, so the addresses so far need their names now. */
	stack_table_resolve(&stream->stacks);
	machine_restart(&stream->machine);
	event_list_restart(&stream->events);
	gap_log_restart(&stream->gaps);
	splicer_restart(&stream->splicer);
	dict_clear(&stream->last_counts);
	order_free(&stream->order);
	stream->order = (struct order){ .deliver = deliver, .context = stream };
	metadata_clear(&stream->recording);
	stream->recording_span = (struct time_span){};
}

bool stream_misread_code(struct sample_stream *stream)
{
	struct jit_history *history;

	dict_for_each(&stream->machine.dsos.histories, history)
		if (jit_history_misled(history) || (history->was_late && stream->filter.symbols.count))
			return true;
	return false;
}

void stream_inherit(struct sample_stream *stream, struct sample_stream *first)
{
	struct dict *histories = &stream->machine.dsos.histories;
	struct jit_history *history;

	stream->span = first->span;
	stream->read_before = true;
	*histories = first->machine.dsos.histories;
	first->machine.dsos.histories = DICT_OF(struct jit_history);
	dict_for_each(histories, history)
		jit_history_rewind(history);
}

static void on_feature(void *context, uint64_t feature)
{
	struct sample_stream *stream = context;
	const struct metadata *recording = &stream->recording;

	if (feature == PERFDATA_FEAT_OSRELEASE)
		stream->machine.dsos.kernel.release = recording->release;
	else if (feature == PERFDATA_FEAT_ARCH)
		stream->machine.arch = recording->arch;
	else if (feature == PERFDATA_FEAT_CMDLINE)
		stream->command = stream->command ?: recording->command;
	else if (feature == PERFDATA_FEAT_CLOCK_DATA && recording->dated && !stream->filter.dated)
		filter_set_date(&stream->filter, recording->date_offset);
	else if (feature == PERFDATA_FEAT_SAMPLE_TIME &&
		 recording->span.first <= recording->span.last)
		cover(stream, recording->span);
}

static void on_record(void *stream, const struct perf_event_header *record)
{
	stream_feed(stream, record);
}

static void on_end(void *stream)
{
	stream_end_recording(stream);
}

static struct perfdata_sink sink_of(struct sample_stream *stream)
{
	return (struct perfdata_sink){
		.events = &stream->events,
		.metadata = &stream->recording,
		.totals = &stream->totals,
		.header_only = stream->header_only,
		.quiet = stream->read_before,
		.on_feature = on_feature,
		.on_record = on_record,
		.on_end = on_end,
		.context = stream,
	};
}

int stream_read(struct sample_stream *stream, FILE *file, const char *name)
{
	struct perfdata_sink sink = sink_of(stream);

	return perfdata_read(&sink, file, name);
}

int stream_read_directory(struct sample_stream *stream, const char *path)
{
	struct perfdata_sink sink = sink_of(stream);

	return perfdata_read_directory(&sink, path);
}

struct event *stream_add_event(struct sample_stream *stream, const struct perf_event_attr *attr,
			       const uint64_t *ids, size_t nr_ids, const char *name)
{
	struct event *event = event_list_add(&stream->events, attr, sizeof(*attr), ids, nr_ids);

	if (name)
		event->name = intern(name);
	return event;
}

void stream_forget_samples(struct sample_stream *stream)
{
	for (size_t i = 0; i < stream->events.count; i++) {
		struct event *event = stream->events.events[i];

		event->samples = 0;
		event->weight = 0;
		memset(event->state_weight, 0, sizeof(event->state_weight));
		for (size_t part = 0; part < event->nr_parts; part++)
			event->parts[part].weight = 0;
	}
	deferred_end(&stream->deferred);
	stack_table_clear(&stream->stacks);
	dso_set_refresh(&stream->machine.dsos);
}

void stream_add_consumer(struct sample_stream *stream, struct sample_consumer *consumer)
{
	consumer->next = stream->consumers;
	stream->consumers = consumer;
	stream->resolves_all |= consumer->sees_all;
	stream->deferred.keep_apart |= !consumer->only_sums;
}

void stream_init(struct sample_stream *stream, const struct symbol_options *symbols,
		 const struct filter *filter)
{
	*stream = (struct sample_stream){
		.filter = *filter,
		.order = { .deliver = deliver, .context = stream },
		.last_counts = DICT_OF(uint64_t),
		.stack = xcalloc(MAX_STACK_DEPTH, sizeof(*stream->stack)),
	};
	machine_init(&stream->machine, symbols);
	event_list_init(&stream->events);
	gap_log_init(&stream->gaps);
	stack_table_init(&stream->stacks, &stream->machine);
	splicer_init(&stream->splicer, &stream->stacks);
	joiner_init(&stream->joiner);
	deferred_init(&stream->deferred, &stream->stacks, emit, stream);
}

void stream_free(struct sample_stream *stream)
{
	free(stream->stack);
	free(stream->frames.frames);
	metadata_clear(&stream->recording);
	order_free(&stream->order);
	deferred_free(&stream->deferred);
	splicer_free(&stream->splicer);
	joiner_free(&stream->joiner);
	dict_clear(&stream->last_counts);
	stack_table_free(&stream->stacks);
	event_list_free(&stream->events);
	gap_log_free(&stream->gaps);
	machine_free(&stream->machine);
}
