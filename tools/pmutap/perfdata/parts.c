// SPDX-License-Identifier: GPL-2.0-only
/*
 * The parts have no FINISHED_ROUND records, but each is nearly in order of time.  So they are read side by
 * side, a slice of time from each, and every slice is made a round.
 */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "perfdata/parts.h"
#include "perfdata/record_reader.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define SLICE_TIME	(10 * NSEC_PER_MSEC)
/* A compressed record can hold any amount.  Beyond this, its records go on before their turn. */
#define MAX_AHEAD	(16 << 20)

struct part {
	const struct perfdata_sink *whole;
	struct perfdata_sink sink;
	const char *name;
	FILE *file;
	struct record_reader *reader;	/* NULL after its end */
	uint64_t offset;
	struct bytes ahead;		/* records that have been read, each aligned */
	size_t taken;			/* bytes of those */
};

static const struct perf_event_header *first_ahead(const struct part *part)
{
	return part->taken < part->ahead.size ? (const void *)(part->ahead.data + part->taken) : NULL;
}

static void pass_on(struct part *part, const struct perf_event_header *record)
{
	part->whole->on_record(part->whole->context, record);
	part->taken += ALIGN(record->size, sizeof(uint64_t));
	if (!first_ahead(part)) {
		part->ahead.size = 0;
		part->taken = 0;
	}
}

static void hold(void *context, const struct perf_event_header *record)
{
	struct part *part = context;

	while (part->ahead.size > MAX_AHEAD)
		pass_on(part, first_ahead(part));
	if (record->type != PERFDATA_RECORD_FINISHED_ROUND)
		memcpy(bytes_add(&part->ahead, NULL, ALIGN(record->size, sizeof(uint64_t))), record, record->size);
}

static void ignore_feature(void *context, uint64_t feature)
{
}

/* The next record, or NULL at the end. */
static const struct perf_event_header *peek(struct part *part)
{
	enum records_end end;

	while (!first_ahead(part) && part->reader) {
		if (record_reader_step(part->reader, &part->offset, &end))
			continue;
		if (end != RECORDS_COMPLETE && !part->whole->quiet)
			pr_warning("%s is cut short or corrupt at byte %" PRIu64 "; using the samples before that",
				   part->name, part->offset);
		record_reader_free(part->reader);
		part->reader = NULL;
		fclose(part->file);
	}
	return first_ahead(part);
}

/* Pass on the records up to @until.  Returns the time of the next, or all ones. */
static uint64_t read_slice(struct part *part, uint64_t until)
{
	const struct perf_event_header *record;

	while ((record = peek(part))) {
		uint64_t time = record->type >= PERFDATA_RECORD_FIRST ? 0 :
				record_time(event_of_record(part->whole->events, record), record);

		if (time > until && time != UINT64_MAX)
			return time;
		pass_on(part, record);
	}
	return UINT64_MAX;
}

static void open_part(struct part *part, const struct perfdata_sink *sink, const char *name)
{
	*part = (struct part){ sink, *sink, name, fopen(name, "re") };
	part->sink.on_record = hold;
	part->sink.on_feature = ignore_feature;
	part->sink.context = part;
	if (part->file)
		part->reader = record_reader_new(&part->sink, part->file);
	else if (!sink->quiet)
		pr_warning("cannot open %s: %s; its samples are left out", name, strerror(errno));
}

static int is_part(const struct dirent *entry)
{
	const char *number = entry->d_name + strlen("data.");

	return starts_with(entry->d_name, "data.") && *number && !number[strspn(number, "0123456789")];
}

void parts_read(const struct perfdata_sink *sink, const char *directory)
{
	static const struct perf_event_header mark = { PERFDATA_RECORD_FINISHED_ROUND, 0, sizeof(mark) };
	struct dirent **entries = NULL;
	size_t count = max(scandir(directory, &entries, is_part, versionsort), 0);
	struct part *parts = xcalloc(count + 1, sizeof(*parts));
	uint64_t until = 0, next;

	for (size_t i = 0; i < count; i++)
		open_part(&parts[i], sink, intern_printf("%s/%s", directory, entries[i]->d_name));
	do {
		next = UINT64_MAX;
		for (size_t i = 0; i < count; i++)
			next = min(next, read_slice(&parts[i], until));
		sink->on_record(sink->context, &mark);
		until = max(next, next + SLICE_TIME);
	} while (next != UINT64_MAX);
	for (size_t i = 0; i < count; i++) {
		free(parts[i].ahead.data);
		free(entries[i]);
	}
	free(entries);
	free(parts);
}
