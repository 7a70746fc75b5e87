/* SPDX-License-Identifier: GPL-2.0-only */
/* Splitting the data of a perf.data file or pipe into records. */
#ifndef PMUTAP_PERFDATA_RECORD_READER_H
#define PMUTAP_PERFDATA_RECORD_READER_H

#include <stdio.h>

#include "perfdata/metadata.h"

enum records_end {
	RECORDS_COMPLETE,
	RECORDS_CUT,		/* the input ended early, or could not be read */
	RECORDS_CORRUPT,		/* a record's size is impossible */
	RECORDS_BAD_ZSTD,
	RECORDS_ANOTHER,		/* a second recording starts */
};

#define RECORDS_TO_EOF	UINT64_MAX

/*
 * Give @sink the records in the next @size bytes of @file, decompressing them if
 * need be.  *@offset is advanced past each good one.
 */
enum records_end records_read(const struct perfdata_sink *sink, FILE *file, uint64_t size,
			      uint64_t *offset);

/* The same, one record at a time, for a file that has nothing but records. */
struct record_reader;

struct record_reader *record_reader_new(const struct perfdata_sink *sink, FILE *file);
void record_reader_free(struct record_reader *reader);
/* Returns false at the end, and *@end then says how it ended. */
bool record_reader_step(struct record_reader *reader, uint64_t *offset, enum records_end *end);

#endif
