/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writing one perf.data, as a file or as a stream (the form for pipes).  A file can be read
 * at any moment, because its header only ever covers records that were written whole.
 */
#ifndef PMUTAP_PERFDATA_WRITER_H
#define PMUTAP_PERFDATA_WRITER_H

#include <sys/types.h>

#include "perfdata/compressor.h"
#include "perfdata/description.h"
#include "perfdata/span.h"

/* Behaves as write(2). */
typedef ssize_t write_fn(int fd, const void *data, size_t size);

struct writer {
	int fd;
	write_fn *write;
	bool stream;			/* it cannot seek */
	bool unordered;			/* write no FINISHED_ROUND: old records may yet come */
	/* The first, as a negative errno; then nothing is written. */
	int error;
	uint64_t size;			/* of all that was written */
	struct perfdata_header header;
	struct compressor *compressor;	/* or NULL */
	size_t time_offset;		/* in a sample */
	__u64 first_sample, last_sample;
};

/* Whether @fd gets the form for pipes, because it cannot seek or is standard output. */
bool writer_is_stream(int fd);
/*
 * Write what comes before the first record.  A stream is written with
 * @write_stream, since its reader may make it block.  A write error is not a
 * failure here or below; it is left in @writer->error.
 */
__must_check int writer_begin(struct writer *writer, int fd, write_fn *write_stream,
			      const struct description *description);

/* Write the records in @span.  Returns the bytes of those that got there whole. */
size_t writer_add_span(struct writer *writer, const struct iovec span[2]);
void writer_add(struct writer *writer, const void *records, size_t size);
/* After a pass over all the rings: write FINISHED_ROUND, and bring a file's header up to date. */
void writer_end_round(struct writer *writer);
/* Complete the file, as far as there is room, and close it. */
void writer_finish(struct writer *writer, const struct description *description);

#endif
