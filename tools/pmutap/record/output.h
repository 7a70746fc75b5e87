/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Moving records from the rings to the files.  This covers draining, switching to a new
 * file, and the dumps of a flight recorder (--overwrite), which leaves its samples in the
 * rings until it is asked for them.
 */
#ifndef PMUTAP_RECORD_OUTPUT_H
#define PMUTAP_RECORD_OUTPUT_H

#include "perfdata/writer.h"
#include "record/describe.h"
#include "record/file_names.h"
#include "record/summary.h"

struct output {
	const struct sampler *sampler;
	struct sideband sideband;
	struct description description;
	struct files files;
	struct writer writer;
	struct tally tally;
	struct gap_stats gap_stats;
	uint64_t finished_bytes;	/* in the earlier files */
	uint64_t start_bytes;		/* what this file held before its first sample */
	uint64_t start_code_bytes;	/* what the collector had given by then */
	uint64_t next_module_check;
	uint64_t gap_stats_time;		/* when the gap statistics were last written */
	uint64_t gap_stats_signs;		/* the losses and throttles seen by then */

	/* Side-band records that are not yet written. */
	struct bytes pending;
	/*
	 * Only a flight recorder has a history: the side-band records before the pending
	 * ones, starting with a snapshot of /proc.
	 */
	struct bytes history;
	size_t snapshot_bytes;		/* the size of the snapshot at the start of @pending */
	size_t carried_bytes;		/* the records after it that also end @history */
	bool overwrite;
};

/*
 * Start the first file; the side-band events must be running.  Here and below,
 * a write error is not a failure.  It stays in @writer.error, and the recorder
 * then ends in good order.
 */
__must_check int output_begin(struct output *output);
__must_check int output_read_sideband(struct output *output);
/* Write what the rings hold; a flight recorder leaves its samples where they are. */
__must_check int output_drain(struct output *output);
/*
 * Finish the file and, unless that met a write error, begin another.  @sampling
 * says whether the events are running.  *@name gets the finished file's new
 * name, or NULL if it could not be renamed.
 */
__must_check int output_rotate(struct output *output, bool sampling, const char **name);
/* While the target still runs, have it list the code that it has generated. */
__must_check int output_keep_code(struct output *output);
/* Finish the last file.  The events must be disabled. */
__must_check int output_finish(struct output *output);

/*
 * The bytes that this file has gained since it was begun, or is about to.  Each file gets all the
 * generated code again, so that does not count.
 */
static inline uint64_t output_growth(const struct output *output)
{
	uint64_t size = output->writer.size + output->pending.size - output->start_bytes;

	return size - min(size, output->sideband.collector.bytes - output->start_code_bytes);
}

#endif
