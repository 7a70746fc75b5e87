// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <zstd.h>

#include "perfdata/cursor.h"
#include "perfdata/metadata.h"
#include "perfdata/record_reader.h"
#include "util/alloc.h"

union record_buffer {
	struct perf_event_header header;
	char bytes[UINT16_MAX + 1];
	uint64_t word;
};

struct record_reader {
	const struct perfdata_sink *sink;
	FILE *file;
	union record_buffer record;
	ZSTD_DStream *zstd;
	union record_buffer inflated;	/* a record can span compressed ones */
	size_t inflated_size;
};

static void dispatch(const struct perfdata_sink *sink, const struct perf_event_header *record)
{
	sink->totals->malformed += !feature_read_record(sink, record);
	sink->on_record(sink->context, record);
}

/* Inflating only up to the end of the current header or record keeps each aligned. */
static enum records_end inflate_records(struct record_reader *reader, const void *data, size_t size)
{
	const struct perf_event_header *record = &reader->inflated.header;
	ZSTD_inBuffer in = { data, size, 0 };

	if (!reader->zstd)
		reader->zstd = ZSTD_createDStream();
	if (!reader->zstd)
		out_of_memory();
	for (;;) {
		size_t had = reader->inflated_size, consumed = in.pos;
		ZSTD_outBuffer out = {
			reader->inflated.bytes,
			had < sizeof(*record) ? sizeof(*record) : record->size, had,
		};

		if (ZSTD_isError(ZSTD_decompressStream(reader->zstd, &out, &in)))
			return RECORDS_BAD_ZSTD;
		reader->inflated_size = out.pos;
		if (out.pos >= sizeof(*record) && record->size < sizeof(*record))
			return RECORDS_CORRUPT;
		if (out.pos >= sizeof(*record) && out.pos == record->size) {
			dispatch(reader->sink, record);
			reader->inflated_size = 0;
		} else if (out.pos < out.size && in.pos == in.size) {
			return RECORDS_COMPLETE;
		} else if (out.pos == had && in.pos == consumed) {
			return RECORDS_BAD_ZSTD;
		}
	}
}

/* Append @size bytes to @kept, or with NULL pass over them.  This may be a pipe, which cannot seek. */
static enum records_end read_trailing(struct record_reader *reader, uint64_t size, struct bytes *kept)
{
	while (size) {
		size_t part = min(size, sizeof(reader->record));

		if (!fread(&reader->record, part, 1, reader->file))
			return RECORDS_CUT;
		if (kept)
			bytes_add(kept, &reader->record, part);
		size -= part;
	}
	return RECORDS_COMPLETE;
}

/* *@trailing gets the number of bytes that follow the record but belong to it. */
static enum records_end take_record(struct record_reader *reader, uint64_t *trailing)
{
	const struct perf_event_header *record = &reader->record.header;
	struct cursor in = { (const char *)(record + 1), record->size - sizeof(*record), false };
	uint64_t size;

	switch (record->type) {
	case PERFDATA_RECORD_TRACING_DATA:
		*trailing = cursor_u32(&in);
		reader->sink->metadata->tracing.size = 0;
		return read_trailing(reader, *trailing, &reader->sink->metadata->tracing);
	case PERFDATA_RECORD_AUXTRACE:
		reader->sink->totals->has_trace = true;
		*trailing = cursor_u64(&in);
		return read_trailing(reader, *trailing, NULL);
	case PERFDATA_RECORD_COMPRESSED:
		return inflate_records(reader, in.at, in.left);
	case PERFDATA_RECORD_COMPRESSED2:
		size = cursor_u64(&in);
		return size <= in.left ? inflate_records(reader, in.at, size) : RECORDS_CORRUPT;
	default:
		dispatch(reader->sink, record);
		return RECORDS_COMPLETE;
	}
}

/* @left is how many bytes of records there are still, or RECORDS_TO_EOF. */
static bool step(struct record_reader *reader, uint64_t left, uint64_t *offset, enum records_end *end)
{
	struct perf_event_header *record = &reader->record.header;
	size_t got = left ? fread_unlocked(record, 1, sizeof(*record), reader->file) : 0, rest;
	uint64_t trailing = 0;

	if (got < sizeof(*record)) {
		*end = got || reader->inflated_size || (left && left != RECORDS_TO_EOF) ? RECORDS_CUT : RECORDS_COMPLETE;
		return false;
	}
	rest = record->size - sizeof(*record);
	if (reader->record.word == PERFDATA_MAGIC)
		*end = RECORDS_ANOTHER;
	else if (record->size < sizeof(*record) || record->size > left)
		*end = RECORDS_CORRUPT;
	else if (fread_unlocked(record + 1, 1, rest, reader->file) < rest)
		*end = RECORDS_CUT;
	else
		*end = take_record(reader, &trailing);
	if (*end == RECORDS_COMPLETE)
		*offset += sizeof(*record) + rest + trailing;
	return *end == RECORDS_COMPLETE;
}

struct record_reader *record_reader_new(const struct perfdata_sink *sink, FILE *file)
{
	struct record_reader *reader = xcalloc(1, sizeof(*reader));

	reader->sink = sink;
	reader->file = file;
	return reader;
}

void record_reader_free(struct record_reader *reader)
{
	ZSTD_freeDStream(reader->zstd);
	free(reader);
}

bool record_reader_step(struct record_reader *reader, uint64_t *offset, enum records_end *end)
{
	return step(reader, RECORDS_TO_EOF, offset, end);
}

enum records_end records_read(const struct perfdata_sink *sink, FILE *file, uint64_t size,
			      uint64_t *offset)
{
	struct record_reader *reader = record_reader_new(sink, file);
	uint64_t start = *offset;
	enum records_end end;

	while (step(reader, size == RECORDS_TO_EOF ? size : size - min(*offset - start, size), offset, &end))
		;
	record_reader_free(reader);
	return end;
}
