/* SPDX-License-Identifier: GPL-2.0-only */
/* Building records in a buffer, and going through a buffer of them. */
#ifndef PMUTAP_PERFDATA_RECORD_H
#define PMUTAP_PERFDATA_RECORD_H

#include "perfdata/format.h"
#include "util/bytes.h"

/*
 * Start a record by appending its first @size bytes, from @start or as zeroes
 * if that is NULL.  Returns the record's offset in @bytes, for record_end().
 */
size_t record_begin(struct bytes *bytes, __u32 type, __u16 misc, const void *start, size_t size);
/* Pad the record at @offset, which holds all that was added since, and set its size. */
struct perf_event_header *record_end(struct bytes *bytes, size_t offset);

/* Append a PERFDATA_RECORD_BUILD_ID.  @id is padded with zeroes beyond @size. */
void add_build_id_record(struct bytes *out, __u16 cpumode, const char *name,
			 const __u8 id[PERFDATA_BUILD_ID_MAX], __u8 size);

/* For records that this program has built or checked; their sizes are trusted. */
#define for_each_record(record, data, length)						\
	for (size_t at_ = 0;								\
	     at_ < (length) && ((record) = (const void *)((const char *)(data) + at_));	\
	     at_ += (record)->size)

#endif
