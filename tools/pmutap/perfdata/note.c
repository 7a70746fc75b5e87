// SPDX-License-Identifier: GPL-2.0-only
#include <linux/pmutap.h>
#include <stdlib.h>

#include "perfdata/note.h"
#include "perfdata/record.h"

void notes_wrap(struct bytes *out, const struct iovec span[2], __u64 id)
{
	const struct perfdata_event_update update = { .type = PERFDATA_UPDATE_NOTE, .id = id };
	const struct perf_event_header *record;
	struct bytes records = {};

	bytes_add(&records, span[0].iov_base, span[0].iov_len);
	bytes_add(&records, span[1].iov_base, span[1].iov_len);
	for_each_record(record, records.data, records.size) {
		size_t start = out->size;

		if (record->type == PERF_RECORD_SAMPLE && record->misc & PMUTAP_RECORD_MISC_NOTE)
			record_begin(out, PERFDATA_RECORD_EVENT_UPDATE, 0, &update, sizeof(update));
		bytes_add(out, record, record->size);
		record_end(out, start);
	}
	free(records.data);
}

const struct perf_event_header *note_in(const struct perf_event_header *record)
{
	const struct perfdata_event_update *update = (const void *)record;
	const struct perf_event_header *sample = (const void *)(update + 1);

	if (!is_update(record, PERFDATA_UPDATE_NOTE) || record->size < sizeof(*update) + sizeof(*sample))
		return NULL;
	return sample->type == PERF_RECORD_SAMPLE && sample->misc & PMUTAP_RECORD_MISC_NOTE &&
	       sample->size == record->size - sizeof(*update) ? sample : NULL;
}
