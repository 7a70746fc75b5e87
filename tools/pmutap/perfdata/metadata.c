// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "perfdata/cursor.h"
#include "perfdata/format.h"
#include "perfdata/metadata.h"
#include "util/alloc.h"

#define SHORT_COMMAND	255

void metadata_clear(struct metadata *metadata)
{
	free(metadata->tracing.data);
	*metadata = (struct metadata){};
}

static const char *take_string(struct cursor *in)
{
	const char *text = cursor_string(in, cursor_u32(in));

	return text ? intern(text) : NULL;
}

static void read_build_ids(const struct perfdata_sink *sink, struct cursor *in)
{
	while (in->left) {
		struct perf_event_header header, *record;

		cursor_copy(in, &header, sizeof(header));
		if (header.size < sizeof(header)) {
			in->overrun = true;
			return;
		}
		record = xmalloc(header.size);
		*record = header;
		record->type = PERFDATA_RECORD_BUILD_ID;
		cursor_copy(in, record + 1, header.size - sizeof(header));
		sink->on_record(sink->context, record);
		free(record);
	}
}

static void read_event_names(const struct perfdata_sink *sink, struct cursor *in)
{
	uint32_t count = cursor_u32(in), attr_size = cursor_u32(in);

	for (size_t i = sink->events->first; count && i < sink->events->count; i++, count--) {
		const char *name;
		uint32_t nr_ids;

		cursor_take(in, 1, attr_size);
		nr_ids = cursor_u32(in);
		name = take_string(in);
		cursor_take(in, nr_ids, sizeof(uint64_t));
		if (name && !sink->events->events[i]->whole)
			sink->events->events[i]->name = name;
	}
}

static void read_command(struct metadata *metadata, struct cursor *in)
{
	struct bytes line = {};
	size_t directory = 0;

	for (uint32_t count = cursor_u32(in); count && !in->overrun; count--) {
		const char *word = cursor_string(in, cursor_u32(in)) ?: "";

		if (line.size)
			bytes_add(&line, " ", 1);
		else
			directory = basename(word) - word;
		bytes_add(&line, word, strlen(word));
	}
	bytes_add(&line, "", 1);
	if (!in->overrun) {
		metadata->full_command = intern(line.data);
		metadata->command = intern_printf("%.*s", SHORT_COMMAND, line.data + directory);
	}
	free(line.data);
}

/* Ours reads "pmutap, on its module", and may end in "interrupts: NMI" or the like. */
static void read_version(struct metadata *metadata, struct cursor *in)
{
	const char *version = take_string(in) ?: "";

	metadata->version = version;
	metadata->by_pmutap = strstr(version, "pmutap");
	metadata->by_tables = strstr(version, "stacks: by table");
	metadata->on_module = strstr(version, "pmutap, on its module");
	metadata->marks_cuts = metadata->by_tables || metadata->on_module;
	if (strstr(version, "interrupts: NMI"))
		metadata->interrupts = SOURCE_NMI;
	else if (strstr(version, "interrupts: maskable"))
		metadata->interrupts = SOURCE_MASKABLE;
}

static void read_clock(struct metadata *metadata, struct cursor *in)
{
	uint32_t version = cursor_u32(in);
	uint64_t date;

	cursor_u32(in);
	date = cursor_u64(in);
	metadata->date_offset = date - cursor_u64(in);
	metadata->dated = version == 1 && !in->overrun;
}

bool feature_read(const struct perfdata_sink *sink, uint64_t feature, const void *data, size_t size)
{
	struct metadata *metadata = sink->metadata;
	struct cursor in = { data, size, false };

	switch (feature) {
	case PERFDATA_FEAT_BUILD_ID:
		read_build_ids(sink, &in);
		break;
	case PERFDATA_FEAT_TRACING_DATA:
		metadata->tracing.size = 0;
		bytes_add(&metadata->tracing, data, size);
		break;
	case PERFDATA_FEAT_HOSTNAME:
		metadata->hostname = take_string(&in);
		break;
	case PERFDATA_FEAT_NRCPUS:
		metadata->cpus_available = cursor_u32(&in);
		metadata->cpus_online = cursor_u32(&in);
		break;
	case PERFDATA_FEAT_CPUDESC:
		metadata->cpu_name = take_string(&in);
		break;
	case PERFDATA_FEAT_CPUID:
		metadata->cpu_id = take_string(&in);
		break;
	case PERFDATA_FEAT_TOTAL_MEM:
		metadata->memory = cursor_u64(&in);
		break;
	case PERFDATA_FEAT_COMPRESSED:
		cursor_take(&in, offsetof(struct perfdata_compression, level), 1);
		metadata->compression = cursor_u32(&in);
		break;
	case PERFDATA_FEAT_OSRELEASE:
		metadata->release = take_string(&in);
		break;
	case PERFDATA_FEAT_ARCH:
		metadata->arch = take_string(&in);
		break;
	case PERFDATA_FEAT_CMDLINE:
		read_command(metadata, &in);
		break;
	case PERFDATA_FEAT_EVENT_DESC:
		read_event_names(sink, &in);
		break;
	case PERFDATA_FEAT_SAMPLE_TIME:
		metadata->span.first = cursor_u64(&in);
		metadata->span.last = cursor_u64(&in);
		break;
	case PERFDATA_FEAT_VERSION:
		read_version(metadata, &in);
		break;
	case PERFDATA_FEAT_CLOCK_DATA:
		read_clock(metadata, &in);
		break;
	}
	sink->on_feature(sink->context, feature);
	return !in.overrun;
}

static void read_attr(const struct perfdata_sink *sink, struct cursor *in)
{
	struct cursor ahead = *in;
	const void *attr;
	uint32_t size;

	cursor_u32(&ahead);
	size = cursor_u32(&ahead) ?: PERF_ATTR_SIZE_VER0;
	attr = cursor_take(in, 1, size);
	if (attr)
		event_list_add(sink->events, attr, size, in->at, in->left / sizeof(uint64_t));
}

static void read_update(const struct perfdata_sink *sink, struct cursor *in)
{
	uint64_t type = cursor_u64(in);
	struct event_id *id = event_list_find_id(sink->events, cursor_u64(in));
	const char *name = type == PERFDATA_UPDATE_NAME ? cursor_string(in, in->left) : NULL;

	if (id && name && !id->event->whole)
		id->event->name = intern(name);
}

bool feature_read_record(const struct perfdata_sink *sink, const struct perf_event_header *record)
{
	struct cursor in = { (const char *)(record + 1), record->size - sizeof(*record), false };
	uint64_t feature;

	switch (record->type) {
	case PERFDATA_RECORD_ATTR:
		read_attr(sink, &in);
		break;
	case PERFDATA_RECORD_EVENT_UPDATE:
		read_update(sink, &in);
		break;
	case PERFDATA_RECORD_FEATURE:
		feature = cursor_u64(&in);
		return !in.overrun && feature_read(sink, feature, in.at, in.left);
	}
	return !in.overrun;
}
