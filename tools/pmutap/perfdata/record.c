// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "perfdata/record.h"

size_t record_begin(struct bytes *bytes, __u32 type, __u16 misc, const void *start, size_t size)
{
	struct perf_event_header *header = bytes_add(bytes, start, size);

	header->type = type;
	header->misc = misc;
	return bytes->size - size;
}

struct perf_event_header *record_end(struct bytes *bytes, size_t offset)
{
	struct perf_event_header *header;

	bytes_add(bytes, NULL, -(bytes->size - offset) % sizeof(__u64));
	header = (void *)(bytes->data + offset);
	header->size = bytes->size - offset;
	return header;
}

void add_build_id_record(struct bytes *out, __u16 cpumode, const char *name,
			 const __u8 id[PERFDATA_BUILD_ID_MAX], __u8 size)
{
	struct perfdata_build_id record = { .pid = -1, .size = size };
	size_t start;

	memcpy(record.id, id, sizeof(record.id));
	start = record_begin(out, PERFDATA_RECORD_BUILD_ID, cpumode | PERFDATA_MISC_BUILD_ID_SIZE,
			     &record, sizeof(record));
	bytes_add_name(out, name, PERFDATA_NAME_ALIGN);
	record_end(out, start);
}
