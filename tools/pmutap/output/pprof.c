// SPDX-License-Identifier: GPL-2.0-only
/*
 * pprof's profile.proto, compressed with gzip.  A message's repeated fields may
 * come in any order, so each string, function, location and mapping is written
 * when it is first needed.
 */
#define ZLIB_CONST
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "output/cgroup_owner.h"
#include "output/export.h"
#include "output/segments.h"
#include "output/units.h"
#include "util/alloc.h"
#include "util/bytes.h"
#include "util/message.h"

/* The numbers of the fields. */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION,
	PROFILE_PERIOD_TYPE, PROFILE_PERIOD, PROFILE_COMMENT,
};

enum {
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE,
	MAPPING_BUILD_ID, MAPPING_SYMBOLIZED,
};

enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING, LABEL_NUMBER };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_START_LINE };

enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

struct pprof {
	struct profile *profile;
	const struct event *event;
	const struct dict *entries;
	struct segments segments;
	struct bytes top;
	struct dict strings, functions, mappings;
	uint32_t *location_ids;		/* by their numbers in the stack table; zero until written */
	uint32_t nr_locations;
};

static void put_varint(struct bytes *to, uint64_t value)
{
	/* A number takes at most ten bytes; the rest saves a small message from growing again. */
	if (to->capacity - to->size < 10)
		to->data = xgrow(to->data, &to->capacity, to->size + 64, 1);
	for (; value >= 0x80; value >>= 7)
		to->data[to->size++] = value | 0x80;
	to->data[to->size++] = value;
}

static void put_number(struct bytes *to, int field, uint64_t value)
{
	put_varint(to, field << 3 | WIRE_VARINT);
	put_varint(to, value);
}

static void put_bytes(struct bytes *to, int field, const void *bytes, size_t size)
{
	put_varint(to, field << 3 | WIRE_BYTES);
	put_varint(to, size);
	bytes_add(to, bytes, size);
}

/* Frees @part. */
static void put_message(struct bytes *to, int field, struct bytes *part)
{
	put_bytes(to, field, part->data, part->size);
	free(part->data);
}

/* Number @key from one.  Returns true if it has not been numbered before. */
static bool is_new(struct dict *dict, const void *key, size_t size, uint64_t *id)
{
	bool added;

	*id = dict_index(dict_get(dict, key, size, &added)) + 1;
	return added;
}

static uint64_t string_index(struct pprof *p, const char *text)
{
	uint64_t id;

	if (is_new(&p->strings, text, strlen(text), &id)) {
		text = printable(text);
		put_bytes(&p->top, PROFILE_STRING, text, strlen(text));
	}
	return id - 1;
}

static uint64_t function_id(struct pprof *p, const struct frame *frame)
{
	uintptr_t key[] = { (uintptr_t)frame->function, (uintptr_t)frame->file, frame->start_line };
	struct bytes function = {};
	uint64_t id;

	if (!is_new(&p->functions, key, sizeof(key), &id))
		return id;
	put_number(&function, FUNCTION_ID, id);
	put_number(&function, FUNCTION_NAME, string_index(p, frame->function));
	/* If the two were equal, pprof would cut what it takes for parameters from the name. */
	if (frame->symbol && frame->symbol != frame->function)
		put_number(&function, FUNCTION_SYMBOL, string_index(p, frame->symbol));
	put_number(&function, FUNCTION_FILE, string_index(p, frame->file ?: ""));
	put_number(&function, FUNCTION_START_LINE, frame->start_line);
	put_message(&p->top, PROFILE_FUNCTION, &function);
	return id;
}

static uint64_t mapping_id(struct pprof *p, const struct segment *segment)
{
	const struct dso *dso = segment->dso;
	char build_id[BUILD_ID_HEX_SIZE];
	struct bytes mapping = {};
	uint64_t id;

	if (!is_new(&p->mappings, &segment, sizeof(segment), &id))
		return id;
	put_number(&mapping, MAPPING_ID, id);
	put_number(&mapping, MAPPING_START, segment->start);
	put_number(&mapping, MAPPING_LIMIT, segment->end);
	put_number(&mapping, MAPPING_OFFSET, segment->offset);
	put_number(&mapping, MAPPING_FILE,
		   string_index(p, dso->kind == DSO_FILE ? dso->file.path : dso->name));
	put_number(&mapping, MAPPING_BUILD_ID,
		   string_index(p, build_id_hex(&dso->file.id, build_id)));
	put_number(&mapping, MAPPING_SYMBOLIZED, true);
	put_message(&p->top, PROFILE_MAPPING, &mapping);
	return id;
}

static uint64_t location_id(struct pprof *p, uint32_t number)
{
	const struct location *location;
	const struct segment *segment;
	struct bytes message = {};
	uint64_t id, address;

	if (p->location_ids[number])
		return p->location_ids[number];
	id = ++p->nr_locations;
	p->location_ids[number] = id;
	location = stack_location(&p->profile->stream.stacks, number);
	put_number(&message, LOCATION_ID, id);
	segment = segments_find(&p->segments, location, &address);
	if (segment)
		put_number(&message, LOCATION_MAPPING, mapping_id(p, segment));
	put_number(&message, LOCATION_ADDRESS, address);
	for (size_t i = 0; i < location->nr_frames; i++) {
		struct bytes line = {};

		put_number(&line, LINE_FUNCTION, function_id(p, &location->frames[i]));
		put_number(&line, LINE_NUMBER, location->frames[i].line);
		put_message(&message, LOCATION_LINE, &line);
	}
	put_message(&p->top, PROFILE_LOCATION, &message);
	return id;
}

static void put_label(struct pprof *p, struct bytes *sample, const char *key, int field,
		      uint64_t value)
{
	struct bytes label = {};

	put_number(&label, LABEL_KEY, string_index(p, key));
	put_number(&label, field, value);
	put_message(sample, SAMPLE_LABEL, &label);
}

static void put_text_label(struct pprof *p, struct bytes *sample, const char *key, const char *text)
{
	if (text)
		put_label(p, sample, key, LABEL_STRING, string_index(p, text));
}

static void put_sample(struct pprof *p, const struct entry *entry, const struct entry_key *key)
{
	struct bytes sample = {}, stack = {}, values = {};

	for (size_t i = 0; i < key->depth; i++)
		put_varint(&stack, location_id(p, key->stack[i]));
	put_message(&sample, SAMPLE_LOCATIONS, &stack);
	put_varint(&values, entry->samples);
	if (!p->event->unweighed)
		put_varint(&values, entry->weight);
	put_message(&sample, SAMPLE_VALUES, &values);
	put_text_label(p, &sample, "comm", key->thread->comm);
	put_label(p, &sample, "pid", LABEL_NUMBER, key->thread->pid);
	put_label(p, &sample, "tid", LABEL_NUMBER, key->thread->tid);
	if (key->state)
		put_text_label(p, &sample, "state", state_name(key->state));
	if (key->thread->cgroup) {
		put_text_label(p, &sample, "cgroup", key->thread->cgroup);
		put_text_label(p, &sample, "container", cgroup_container(key->thread->cgroup));
		put_text_label(p, &sample, "systemd_unit", cgroup_unit(key->thread->cgroup));
	}
	put_message(&p->top, PROFILE_SAMPLE, &sample);
}

static void put_value_type(struct pprof *p, int field, const char *type, const char *unit)
{
	struct bytes message = {};

	put_number(&message, VALUE_TYPE, string_index(p, type));
	put_number(&message, VALUE_UNIT, string_index(p, unit));
	put_message(&p->top, field, &message);
}

/* Profile stores know "cpu" and "wall" by these names. */
static void put_description(struct pprof *p, const struct export *export)
{
	const struct event *event = p->event;
	const char *type = event->name, *unit = "count";

	if (event_is_clock(event)) {
		type = event_has_states(event) || event_is_named(event, "wall-clock") ? "wall" : "cpu";
		unit = "nanoseconds";
	}
	put_value_type(p, PROFILE_SAMPLE_TYPE, "samples", "count");
	if (!event->unweighed) {
		put_value_type(p, PROFILE_SAMPLE_TYPE, type, unit);
		put_value_type(p, PROFILE_PERIOD_TYPE, type, unit);
		put_number(&p->top, PROFILE_PERIOD,
			   event->period ?: event->weight / (event->samples ?: 1));
	}
	put_number(&p->top, PROFILE_TIME, export->date);
	put_number(&p->top, PROFILE_DURATION, export->duration);
	put_number(&p->top, PROFILE_COMMENT, string_index(p, export->title));
}

static bool is_program(const struct dso *dso)
{
	return dso->kind == DSO_FILE && *dso->name != '[' && !strstr(basename(dso->name), ".so");
}

/* Of the programs, the one with the most weight in its own code or under it; or NULL. */
static struct dso *main_program(struct pprof *p)
{
	uint64_t *weights = xcalloc(p->profile->stream.machine.dsos.dsos.count, sizeof(*weights));
	struct stack_walk walk = { p->profile, p->event, p->entries };
	struct dso *best = NULL;

	while (stack_walk_next(&walk)) {
		struct dso *dso = NULL;

		for (size_t i = 0; i < walk.stack.count && !dso; i++)
			if (is_program(walk.stack.frames[i]->dso))
				dso = walk.stack.frames[i]->dso;
		if (!dso)
			continue;
		weights[dict_index(dso)] += walk.entry->weight;
		if (!best || weights[dict_index(dso)] > weights[dict_index(best)])
			best = dso;
	}
	free(weights);
	return best;
}

/* pprof takes the first mapping for the program. */
static void put_program(struct pprof *p)
{
	struct dso *program = main_program(p);

	segments_build(&p->segments, &p->profile->stream.stacks, program);
	for (size_t i = 0; i < p->segments.count; i++)
		if (p->segments.all[i].dso == program)
			mapping_id(p, &p->segments.all[i]);
}

static int write_gzip(FILE *out, const struct bytes *message)
{
	const int gzip_window = MAX_WBITS + 16;
	z_stream z = { .next_in = (const void *)message->data, .avail_in = message->size };
	unsigned char buffer[BUFSIZ];
	int status;

	if (message->size > INT32_MAX)
		return fail("the profile is larger than the 2 GiB that pprof can read; narrow it with --time or --pid");
	/* The default level would be the largest part of what `pmutap serve` costs. */
	if (deflateInit2(&z, Z_BEST_SPEED, Z_DEFLATED, gzip_window, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	do {
		z.next_out = buffer;
		z.avail_out = sizeof(buffer);
		status = deflate(&z, Z_FINISH);
		fwrite(buffer, 1, sizeof(buffer) - z.avail_out, out);
	} while (status == Z_OK);
	deflateEnd(&z);
	return 0;
}

int export_pprof(const struct export *export)
{
	struct stack_walk walk = { export->profile, export->event, export->entries };
	struct pprof p = { export->profile, export->event, export->entries };
	int status;

	p.location_ids = xcalloc(export->profile->stream.stacks.locations.count, sizeof(*p.location_ids));
	string_index(&p, "");
	put_description(&p, export);
	put_program(&p);
	while (stack_walk_next(&walk))
		put_sample(&p, walk.entry, walk.key);
	status = write_gzip(export->out, &p.top);
	free(p.top.data);
	segments_free(&p.segments);
	dict_clear(&p.strings);
	dict_clear(&p.functions);
	free(p.location_ids);
	dict_clear(&p.mappings);
	return status;
}
