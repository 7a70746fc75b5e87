// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfdata/format.h"
#include "perfdata/record.h"
#include "perfdata/writer.h"
#include "util/message.h"

/* Write as much as there is room for, and return how much that was. */
static size_t put(struct writer *writer, const void *data, size_t size)
{
	size_t done = 0;

	while (!writer->error && done < size) {
		ssize_t written = writer->write(writer->fd, (const char *)data + done, size - done);

		if (written < 0)
			writer->error = -errno;
		else
			done += written;
	}
	writer->size += done;
	return done;
}

/* Take back the last @bytes, which an error left incomplete. */
static void take_back(struct writer *writer, size_t bytes)
{
	if (!writer->stream && !ftruncate(writer->fd, writer->size - bytes))
		writer->size -= bytes;
}

/* This overwrites, so it works on a full disk too. */
static void update_header(struct writer *writer)
{
	if (pwrite(writer->fd, &writer->header, sizeof(writer->header), 0) < 0 && !writer->error)
		writer->error = -errno;
}

static void add_file_start(struct bytes *out, struct perfdata_header *header,
			   const struct description *description)
{
	const struct sampled_event *events = description->events;
	struct perfdata_section ids = { .offset = sizeof(*header) };

	bytes_add(out, NULL, sizeof(*header));
	for (size_t i = 0; i < description->nr_events; i++)
		bytes_add(out, events[i].ids, events[i].nr_ids * sizeof(__u64));
	header->attrs.offset = out->size;
	for (size_t i = 0; i < description->nr_events; i++) {
		ids.offset += ids.size;
		ids.size = events[i].nr_ids * sizeof(__u64);
		add_attr(out, &events[i]);
		bytes_add(out, &ids, sizeof(ids));
	}
	header->magic = PERFDATA_MAGIC;
	header->size = sizeof(*header);
	header->attr_size = FILE_ATTR_SIZE + sizeof(ids);
	header->attrs.size = out->size - header->attrs.offset;
	header->data.offset = out->size;
	memcpy(out->data, header, sizeof(*header));
}

static size_t begin_plain_record(struct bytes *out, __u32 type)
{
	return record_begin(out, type, 0, NULL, sizeof(struct perf_event_header));
}

static int add_attr_record(struct bytes *out, const struct sampled_event *event)
{
	size_t start = begin_plain_record(out, PERFDATA_RECORD_ATTR), room;

	add_attr(out, event);
	room = (UINT16_MAX - (out->size - start)) / sizeof(__u64);
	if (event->nr_ids > room && event->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		return fail("a pipe has room for %zu descriptors of an event, not %zu; write to a file",
			    room, event->nr_ids);
	bytes_add(out, event->ids, min(event->nr_ids, room) * sizeof(__u64));
	record_end(out, start);
	return 0;
}

/* It can be larger than a record, so it follows one. */
static void add_tracing_record(struct bytes *out, const struct description *description)
{
	struct perfdata_tracing_data record = {
		.header = { PERFDATA_RECORD_TRACING_DATA, 0, sizeof(record) },
	};
	struct bytes data = {};

	if (add_feature(&data, description, PERFDATA_FEAT_TRACING_DATA)) {
		record.size = ALIGN(data.size, sizeof(__u64));
		bytes_add(out, &record, sizeof(record));
		memcpy(bytes_add(out, NULL, record.size), data.data, data.size);
	}
	free(data.data);
}

static int add_stream_start(struct bytes *out, const struct description *description)
{
	struct perfdata_pipe_header header = { PERFDATA_MAGIC, sizeof(header) };

	bytes_add(out, &header, sizeof(header));
	for (size_t i = 0; i < description->nr_events; i++)
		if (add_attr_record(out, &description->events[i]))
			return EXIT_FAILURE;
	/* Build ids and the events' names travel in records of their own. */
	for (__u64 feature = PERFDATA_FEAT_HOSTNAME; feature < PERFDATA_FEAT_END; feature++) {
		size_t start;

		if (feature == PERFDATA_FEAT_EVENT_DESC)
			continue;
		start = begin_plain_record(out, PERFDATA_RECORD_FEATURE);
		bytes_add(out, &feature, sizeof(feature));
		if (add_feature(out, description, feature) &&
		    ALIGN(out->size - start, sizeof(__u64)) <= UINT16_MAX)
			record_end(out, start);
		else
			out->size = start;
	}
	add_tracing_record(out, description);
	return 0;
}

/* A file has the names in a feature too, but only if it is finished. */
static void add_event_names(struct bytes *out, const struct description *description)
{
	for (size_t i = 0; i < description->nr_events; i++) {
		struct perfdata_event_update update = {
			.type = PERFDATA_UPDATE_NAME,
			.id = description->events[i].ids[0],
		};
		size_t start = record_begin(out, PERFDATA_RECORD_EVENT_UPDATE, 0, &update,
					    sizeof(update));

		bytes_add_name(out, description->events[i].name, sizeof(__u64));
		record_end(out, start);
	}
}

bool writer_is_stream(int fd)
{
	struct stat st;

	return fd == STDOUT_FILENO || fstat(fd, &st) || !S_ISREG(st.st_mode);
}

int writer_begin(struct writer *writer, int fd, write_fn *write_stream,
		 const struct description *description)
{
	bool stream = writer_is_stream(fd);
	struct bytes start = {};
	int status = 0;

	*writer = (struct writer){
		.fd = fd,
		.write = stream ? write_stream : write,
		.stream = stream,
		/* All of a recording's events agree on the fields up to the time. */
		.time_offset = sample_time_offset(&description->events->attr),
		.first_sample = UINT64_MAX,
	};
	if (stream)
		status = add_stream_start(&start, description);
	else
		add_file_start(&start, &writer->header, description);
	if (!status) {
		put(writer, start.data, start.size);
		start.size = 0;
		add_event_names(&start, description);
		writer_add(writer, start.data, start.size);
		if (description->compression)
			writer->compressor = compressor_new(description->compression);
	}
	free(start.data);
	return status;
}

/* Widen the file's span of time by the samples in the first @size bytes of @span. */
static void note_times(struct writer *writer, const struct iovec span[2], size_t size)
{
	__u64 first = writer->first_sample, last = writer->last_sample;
	const struct perf_event_header *record;

	for (size_t at = 0; at < size; at += record->size ?: size) {
		__u64 time;

		record = span_at(span, at);
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		time = *(const __u64 *)span_at(span, at + writer->time_offset);
		first = min(first, time);
		last = max(last, time);
	}
	writer->first_sample = first;
	writer->last_sample = last;
}

static size_t put_records(struct writer *writer, const struct iovec span[2])
{
	size_t written = put(writer, span[0].iov_base, span[0].iov_len), whole = 0;

	written += put(writer, span[1].iov_base, span[1].iov_len);
	if (!writer->error)
		whole = written;
	while (whole < written) {
		const struct perf_event_header *record = span_at(span, whole);

		if (!record->size || whole + record->size > written) {
			take_back(writer, written - whole);
			break;
		}
		whole += record->size;
	}
	writer->header.data.size += whole;
	return whole;
}

/* It gets there as a whole or not at all, since records lie across the compressed ones. */
static size_t put_compressed(struct writer *writer, const struct iovec span[2])
{
	const struct bytes *records = compressor_run(writer->compressor, span);
	size_t written = put(writer, records->data, records->size);

	if (writer->error) {
		take_back(writer, written);
		return 0;
	}
	writer->header.data.size += written;
	return span[0].iov_len + span[1].iov_len;
}

size_t writer_add_span(struct writer *writer, const struct iovec span[2])
{
	size_t whole = writer->compressor ? put_compressed(writer, span) : put_records(writer, span);

	if (!writer->stream)
		note_times(writer, span, whole);
	return whole;
}

void writer_add(struct writer *writer, const void *records, size_t size)
{
	struct iovec span[2] = { { (void *)records, size } };

	writer_add_span(writer, span);
}

void writer_end_round(struct writer *writer)
{
	struct perf_event_header mark = { PERFDATA_RECORD_FINISHED_ROUND, 0, sizeof(mark) };

	if (!writer->unordered)
		put_records(writer, (struct iovec[2]) { { &mark, sizeof(mark) } });
	if (!writer->stream)
		update_header(writer);
}

static bool add_sample_times(struct bytes *out, const struct writer *writer)
{
	__u64 times[] = { writer->first_sample, writer->last_sample };

	if (writer->last_sample)
		bytes_add(out, times, sizeof(times));
	return writer->last_sample;
}

static void write_features(struct writer *writer, const struct description *description)
{
	struct perfdata_section sections[PERFDATA_FEAT_END];
	size_t count = 0, written;
	struct bytes data = {};
	__u64 present = 0;

	for (int feature = 0; feature < PERFDATA_FEAT_END; feature++) {
		size_t start = data.size;

		if (feature == PERFDATA_FEAT_SAMPLE_TIME ? !add_sample_times(&data, writer) :
							   !add_feature(&data, description, feature))
			continue;
		sections[count++] = (struct perfdata_section){ start, data.size - start };
		present |= 1ULL << feature;
		bytes_add(&data, NULL, -data.size % sizeof(__u64));
	}
	for (size_t i = 0; i < count; i++)
		sections[i].offset += writer->size + count * sizeof(*sections);

	written = put(writer, sections, count * sizeof(*sections));
	written += put(writer, data.data, data.size);
	if (writer->error)
		take_back(writer, written);
	else
		writer->header.features[0] = present;
	free(data.data);
}

void writer_finish(struct writer *writer, const struct description *description)
{
	if (!writer->stream) {
		write_features(writer, description);
		update_header(writer);
	}
	if (close(writer->fd) && !writer->error)
		writer->error = -errno;
	writer->fd = -1;
	compressor_free(writer->compressor);
	writer->compressor = NULL;
}
