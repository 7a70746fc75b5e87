// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "record.h"
#include "system.h"

#define SAMPLE_ID_FIELDS \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct cursor {
	const char *at, *end;
	__u64 fields;
};

static const void *take(struct cursor *cursor, __u64 count, size_t size)
{
	const char *start = cursor->at;

	if (count > (cursor->end - start) / size)
		die("a record with the fields %#llx ends early", cursor->fields);
	cursor->at += count * size;
	return start;
}

static __u64 word(struct cursor *cursor)
{
	return *(const __u64 *)take(cursor, 1, sizeof(__u64));
}

static __u64 field(struct cursor *cursor, __u64 bits)
{
	return cursor->fields & bits ? word(cursor) : 0;
}

static void halves(struct cursor *cursor, __u64 bit, __u32 *first, __u32 *second)
{
	const __u32 *pair;

	if (!(cursor->fields & bit))
		return;
	pair = take(cursor, 2, sizeof(*pair));
	*first = pair[0];
	*second = pair[1];
}

static void parse_read(struct cursor *cursor, __u64 format, struct sample *sample)
{
	int times = __builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
						   PERF_FORMAT_TOTAL_TIME_RUNNING));
	int each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	__u64 events;

	sample->read = (const __u64 *)cursor->at;
	events = format & PERF_FORMAT_GROUP ? word(cursor) : 1;
	take(cursor, times + events * each, sizeof(__u64));
	sample->nr_read = (const __u64 *)cursor->at - sample->read;
}

static void parse_regs(struct cursor *cursor, __u64 bit, __u64 mask, struct sample_regs *regs)
{
	regs->abi = field(cursor, bit);
	if (regs->abi)
		regs->values = take(cursor, __builtin_popcountll(mask), sizeof(__u64));
}

static void parse_variable(struct cursor *cursor, const struct perf_event_attr *attr,
			   struct sample *sample)
{
	if (cursor->fields & PERF_SAMPLE_READ)
		parse_read(cursor, attr->read_format, sample);
	sample->nr_chain = field(cursor, PERF_SAMPLE_CALLCHAIN);
	sample->chain = take(cursor, sample->nr_chain, sizeof(__u64));
	if (cursor->fields & PERF_SAMPLE_RAW) {
		sample->raw_size = *(const __u32 *)take(cursor, 1, sizeof(__u32));
		sample->raw = take(cursor, sample->raw_size, 1);
	}
	parse_regs(cursor, PERF_SAMPLE_REGS_USER, attr->sample_regs_user, &sample->regs_user);
	sample->stack_size = field(cursor, PERF_SAMPLE_STACK_USER);
	if (sample->stack_size) {
		sample->stack = take(cursor, sample->stack_size, 1);
		sample->stack_dyn_size = word(cursor);
	}
}

void sample_parse(const struct perf_event_attr *attr,
		  const struct perf_event_header *header, struct sample *sample)
{
	struct cursor cursor = {
		.at = (const char *)(header + 1),
		.end = (const char *)header + header->size,
		.fields = attr->sample_type,
	};

	memset(sample, 0, sizeof(*sample));
	sample->misc = header->misc;
	sample->identifier = field(&cursor, PERF_SAMPLE_IDENTIFIER);
	sample->ip = field(&cursor, PERF_SAMPLE_IP);
	halves(&cursor, PERF_SAMPLE_TID, &sample->pid, &sample->tid);
	sample->time = field(&cursor, PERF_SAMPLE_TIME);
	sample->addr = field(&cursor, PERF_SAMPLE_ADDR);
	sample->id = field(&cursor, PERF_SAMPLE_ID);
	sample->stream_id = field(&cursor, PERF_SAMPLE_STREAM_ID);
	halves(&cursor, PERF_SAMPLE_CPU, &sample->cpu, &sample->cpu_reserved);
	sample->period = field(&cursor, PERF_SAMPLE_PERIOD);
	parse_variable(&cursor, attr, sample);
	sample->weight = field(&cursor, PERF_SAMPLE_WEIGHT_TYPE);
	sample->data_src = field(&cursor, PERF_SAMPLE_DATA_SRC);
	sample->transaction = field(&cursor, PERF_SAMPLE_TRANSACTION);
	parse_regs(&cursor, PERF_SAMPLE_REGS_INTR, attr->sample_regs_intr, &sample->regs_intr);
	sample->phys_addr = field(&cursor, PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = field(&cursor, PERF_SAMPLE_CGROUP);
	sample->data_page_size = field(&cursor, PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = field(&cursor, PERF_SAMPLE_CODE_PAGE_SIZE);
	if (cursor.at != cursor.end)
		die("a sample with the fields %#llx has %td bytes too many",
		    cursor.fields, cursor.end - cursor.at);
}

unsigned int sample_id_parse(const struct perf_event_attr *attr,
			     const struct perf_event_header *header, struct sample *sample)
{
	__u64 fields = attr->sample_id_all ? attr->sample_type & SAMPLE_ID_FIELDS : 0;
	unsigned int size = __builtin_popcountll(fields) * sizeof(__u64);
	const char *end = (const char *)header + header->size;
	struct cursor cursor = { end - size, end, fields };

	if (header->size < sizeof(*header) + size)
		die("a record of type %u has no room for its sample id", header->type);
	memset(sample, 0, sizeof(*sample));
	sample->misc = header->misc;
	halves(&cursor, PERF_SAMPLE_TID, &sample->pid, &sample->tid);
	sample->time = field(&cursor, PERF_SAMPLE_TIME);
	sample->id = field(&cursor, PERF_SAMPLE_ID);
	sample->stream_id = field(&cursor, PERF_SAMPLE_STREAM_ID);
	halves(&cursor, PERF_SAMPLE_CPU, &sample->cpu, &sample->cpu_reserved);
	sample->identifier = field(&cursor, PERF_SAMPLE_IDENTIFIER);
	return size;
}

bool sample_in_user(const struct sample *sample)
{
	return (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}

bool sample_in_kernel(const struct sample *sample)
{
	return (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

struct frames sample_frames(const struct sample *sample, __u64 context)
{
	const __u64 *at = sample->chain, *end = at + sample->nr_chain;
	struct frames frames = {};

	while (at < end && *at++ != context)
		;
	frames.ip = at;
	while (at < end && *at++ < (__u64)PERF_CONTEXT_MAX)
		frames.nr++;
	return frames;
}

unsigned int frames_within(struct frames frames, __u64 start, __u64 end)
{
	unsigned int count = 0;

	for (__u64 i = 0; i < frames.nr; i++)
		count += frames.ip[i] >= start && frames.ip[i] < end;
	return count;
}
