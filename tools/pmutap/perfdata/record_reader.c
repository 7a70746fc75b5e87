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

struct stream {
	struct profile *profile;
	FILE *file;
	union record_buffer record;
	ZSTD_DStream *zstd;
	union record_buffer inflated;	/* a record can span compressed ones */
	size_t inflated_size;
};

static void dispatch(struct profile *profile, const struct perf_event_header *record)
{
	profile->malformed += !feature_read_record(profile, record);
	profile_feed(profile, record);
}

/* Inflating only up to the end of the current header or record keeps each aligned. */
static enum stream_end inflate_records(struct stream *stream, const void *data, size_t size)
{
	const struct perf_event_header *record = &stream->inflated.header;
	ZSTD_inBuffer in = { data, size, 0 };

	if (!stream->zstd)
		stream->zstd = ZSTD_createDStream();
	if (!stream->zstd)
		out_of_memory();
	for (;;) {
		size_t had = stream->inflated_size, consumed = in.pos;
		ZSTD_outBuffer out = {
			stream->inflated.bytes,
			had < sizeof(*record) ? sizeof(*record) : record->size, had,
		};

		if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &in)))
			return STREAM_BAD_ZSTD;
		stream->inflated_size = out.pos;
		if (out.pos >= sizeof(*record) && record->size < sizeof(*record))
			return STREAM_CORRUPT;
		if (out.pos >= sizeof(*record) && out.pos == record->size) {
			dispatch(stream->profile, record);
			stream->inflated_size = 0;
		} else if (out.pos < out.size && in.pos == in.size) {
			return STREAM_COMPLETE;
		} else if (out.pos == had && in.pos == consumed) {
			return STREAM_BAD_ZSTD;
		}
	}
}

/* By reading, since this may be a pipe. */
static enum stream_end skip(struct stream *stream, uint64_t size)
{
	while (size) {
		size_t part = min(size, sizeof(stream->record));

		if (!fread(&stream->record, part, 1, stream->file))
			return STREAM_CUT;
		size -= part;
	}
	return STREAM_COMPLETE;
}

/* *@trailing gets the number of bytes that follow the record but belong to it. */
static enum stream_end take_record(struct stream *stream, uint64_t *trailing)
{
	const struct perf_event_header *record = &stream->record.header;
	struct cursor in = { (const char *)(record + 1), record->size - sizeof(*record), false };
	uint64_t size;

	switch (record->type) {
	case PERFDATA_RECORD_TRACING_DATA:
		*trailing = cursor_u32(&in);
		return skip(stream, *trailing);
	case PERFDATA_RECORD_AUXTRACE:
		stream->profile->has_trace = true;
		*trailing = cursor_u64(&in);
		return skip(stream, *trailing);
	case PERFDATA_RECORD_COMPRESSED:
		return inflate_records(stream, in.at, in.left);
	case PERFDATA_RECORD_COMPRESSED2:
		size = cursor_u64(&in);
		return size <= in.left ? inflate_records(stream, in.at, size) : STREAM_CORRUPT;
	default:
		dispatch(stream->profile, record);
		return STREAM_COMPLETE;
	}
}

static enum stream_end read_records(struct stream *stream, uint64_t size, uint64_t *offset)
{
	struct perf_event_header *record = &stream->record.header;
	uint64_t start = *offset;

	while (*offset - start < size) {
		size_t got = fread_unlocked(record, 1, sizeof(*record), stream->file), rest;
		uint64_t trailing = 0;
		enum stream_end end;

		if (got < sizeof(*record))
			return got || size != STREAM_TO_EOF ? STREAM_CUT : STREAM_COMPLETE;
		if (stream->record.word == PERFDATA_MAGIC)
			return STREAM_ANOTHER;
		if (record->size < sizeof(*record) || record->size > size - (*offset - start))
			return STREAM_CORRUPT;
		rest = record->size - sizeof(*record);
		if (fread_unlocked(record + 1, 1, rest, stream->file) < rest)
			return STREAM_CUT;
		end = take_record(stream, &trailing);
		if (end != STREAM_COMPLETE)
			return end;
		*offset += sizeof(*record) + rest + trailing;
	}
	return STREAM_COMPLETE;
}

enum stream_end stream_read(struct profile *profile, FILE *file, uint64_t size, uint64_t *offset)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));
	enum stream_end end;

	stream->profile = profile;
	stream->file = file;
	end = read_records(stream, size, offset);
	if (end == STREAM_COMPLETE && stream->inflated_size)
		end = STREAM_CUT;
	profile_end_recording(profile);
	ZSTD_freeDStream(stream->zstd);
	free(stream);
	return end;
}
