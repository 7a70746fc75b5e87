/* SPDX-License-Identifier: GPL-2.0-only */
/* Decoding what a perf.data says about its recording, as against what happened in it. */
#ifndef PMUTAP_PERFDATA_METADATA_H
#define PMUTAP_PERFDATA_METADATA_H

#include "perfdata/event.h"
#include "perfdata/format.h"
#include "util/bytes.h"

struct time_span {
	uint64_t first, last;
};

/* The features of one recording.  Strings are interned, and NULL until they are known. */
struct metadata {
	const char *arch, *release;	/* as uname(2) gives them */
	const char *command;		/* the recorder's command line, shortened */
	const char *full_command;	/* and as it is */
	const char *hostname, *version, *cpu_name, *cpu_id;
	uint32_t cpus_available, cpus_online;
	uint64_t memory;		/* in KiB */
	uint32_t compression;		/* zstd's level, or zero */
	struct bytes tracing;		/* PERFDATA_FEAT_TRACING_DATA */
	struct time_span span;		/* of the samples, as the file states it */
	bool dated;			/* @date_offset is known */
	uint64_t date_offset;		/* from the records' clock to nanoseconds since 1970 */
	bool by_pmutap;			/* and not by perf */
	bool on_module;
	bool by_tables;			/* its call chains were walked by unwind tables */
	bool marks_cuts;		/* an incomplete call chain ends in a marker */
	enum source_kind interrupts;
};

void metadata_clear(struct metadata *metadata);

struct read_totals {
	uint64_t samples;		/* counted by the sink, whether it keeps them or not */
	uint64_t malformed;		/* records that the reader or the sink had to skip */
	bool has_trace;			/* there was a hardware trace, which is ignored */
};

/* Where the reader puts what it finds. */
struct perfdata_sink {
	struct event_list *events;
	struct metadata *metadata;
	struct read_totals *totals;
	bool header_only;		/* a file's records may be passed over */
	bool quiet;			/* the user has been told of any damage already */

	/* @feature has just been decoded into @metadata or @events. */
	void (*on_feature)(void *context, uint64_t feature);
	/* Gets the records in the order of the file.  Each is aligned, and has a whole header. */
	void (*on_record)(void *context, const struct perf_event_header *record);
	/* No more records will come. */
	void (*on_end)(void *context);
	void *context;
};

/* Both return false if their input is malformed, and ignore what pmutap has no use for. */
bool feature_read(const struct perfdata_sink *sink, uint64_t feature, const void *data,
		  size_t size);
/* A pipe has no header, and brings the same in ATTR, FEATURE and EVENT_UPDATE records. */
bool feature_read_record(const struct perfdata_sink *sink, const struct perf_event_header *record);

#endif
