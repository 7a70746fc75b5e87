/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of a perf.data file or pipe, one after another. */
#ifndef PMUTAP_PERFDATA_RECORD_READER_H
#define PMUTAP_PERFDATA_RECORD_READER_H

#include "profile/profile.h"

enum stream_end {
	STREAM_COMPLETE,
	STREAM_CUT,		/* the input ended early, or could not be read */
	STREAM_CORRUPT,		/* a record's size is impossible */
	STREAM_BAD_ZSTD,
	STREAM_ANOTHER,		/* a second recording starts */
};

#define STREAM_TO_EOF	UINT64_MAX

/*
 * Feed @profile the records in the next @size bytes of @file.  *@offset is
 * advanced past each good one.
 */
enum stream_end stream_read(struct profile *profile, FILE *file, uint64_t size, uint64_t *offset);

#endif
