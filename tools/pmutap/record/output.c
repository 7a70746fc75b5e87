// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each file must have the side-band records that its own samples need.  So a new file
 * starts with a snapshot of /proc, taken before the old file gets its last samples, and
 * continues with the side-band records read since then.  Any process is therefore in the
 * snapshot, or is born in those records, or was gone before the new file's first sample.
 *
 * A flight recorder keeps these records in memory until it dumps.  To limit that memory it
 * takes a new snapshot now and then, and forgets what came before the previous one.
 */
#include <stdlib.h>
#include <string.h>

#include "perfdata/note.h"
#include "perfdata/record.h"
#include "process/blocking_io.h"
#include "record/output.h"
#include "util/clock.h"
#include "util/message.h"

/* A flight recorder's side-band records between two snapshots. */
#define HISTORY_BYTES	(8 << 20)
/* Small rings are drained too often to read /proc/modules each time. */
#define MODULE_CHECK_INTERVAL	(100 * NSEC_PER_MSEC)
/*
 * The gap statistics are written at intervals, so that a killed recorder's file has them
 * too.  The interval is shorter if the rings have reported losses or throttling.
 */
#define GAP_STATS_INTERVAL		(10 * NSEC_PER_SEC)
#define URGENT_GAP_STATS_INTERVAL	(250 * NSEC_PER_MSEC)

/* How long a file's last samples wait for their unwind tables, while the rings go on filling. */
#define ROTATION_TABLE_WAIT	(100 * NSEC_PER_MSEC)
/* And for the names of their generated code. */
#define ROTATION_CODE_WAIT	(200 * NSEC_PER_MSEC)

static void write_sideband(struct output *output, const char *records, size_t size)
{
	struct finisher *finisher = output->sampler->finisher;
	const struct perf_event_header *record;

	for_each_record(record, records, size) {
		binaries_written(&output->sideband.binaries, record);
		if (finisher)
			finisher_note(finisher, record);
	}
	writer_add(&output->writer, records, size);
}

static void write_pending(struct output *output)
{
	size_t skip = output->history.size ? output->snapshot_bytes + output->carried_bytes : 0;
	struct bytes *pending = &output->pending;

	bpf_filter_note(output->sampler->bpf, pending->data, pending->size);
	write_sideband(output, output->history.data, output->history.size);
	write_sideband(output, pending->data + skip, pending->size - skip);
	if (!output->overwrite)
		pending->size = 0;
}

static bool has_python(const struct iovec span[2])
{
	size_t size = span[0].iov_len + span[1].iov_len;
	const struct perf_event_header *record;

	for (size_t at = 0; at < size; at += record->size ?: size) {
		record = span_at(span, at);
		if (translator_wants(record))
			return true;
	}
	return false;
}

static void translate_span(struct translator *translator, const struct iovec span[2], struct bytes *out)
{
	const struct perf_event_header *record;
	struct bytes records = {};

	bytes_add(&records, span[0].iov_base, span[0].iov_len);
	bytes_add(&records, span[1].iov_base, span[1].iov_len);
	for_each_record(record, records.data, records.size) {
		if (translator_wants(record))
			translate(translator, record, out);
		else
			bytes_add(out, record, record->size);
	}
	free(records.data);
}

static void write_span(struct output *output, const struct iovec span[2])
{
	struct iovec translated[2] = {}, wrapped[2] = {};
	struct bytes python = {}, records = {};

	if (output->sampler->translator && has_python(span)) {
		translate_span(output->sampler->translator, span, &python);
		translated[0] = (struct iovec){ python.data, python.size };
		span = translated;
	}
	if (output->sampler->has_notes) {
		notes_wrap(&records, span, output->sampler->events->ids[0]);
		wrapped[0] = (struct iovec){ records.data, records.size };
		span = wrapped;
	}
	tally_span(&output->tally, span, writer_add_span(&output->writer, span));
	free(records.data);
	free(python.data);
}

static void write_finished(struct output *output)
{
	struct bytes *finished = finisher_output(output->sampler->finisher);
	const struct iovec span[2] = { { finished->data, finished->size } };

	write_span(output, span);
	finished->size = 0;
}

static bool has_unfinished(const struct finisher *finisher, const struct iovec span[2])
{
	size_t size = span[0].iov_len + span[1].iov_len;
	const struct perf_event_header *record;

	for (size_t at = 0; finisher && at < size; at += record->size ?: size) {
		record = span_at(span, at);
		if (finisher_wants(finisher, record))
			return true;
	}
	return false;
}

static int sift(const struct perf_event_header *record, void *finisher)
{
	if (finisher_wants(finisher, record))
		finisher_hold(finisher, record);
	else
		bytes_add(finisher_output(finisher), record, record->size);
	return 0;
}

static int write_samples(struct output *output)
{
	struct finisher *finisher = output->sampler->finisher;
	struct pmutap_ring *ring;

	for (size_t i = 0; (ring = pmutap_session_ring(output->sampler->samples, i)); i++) {
		struct iovec span[2];
		ssize_t bytes = pmutap_ring_peek(ring, span);

		if (bytes > 0 && has_unfinished(finisher, span))
			bytes = pmutap_ring_read(ring, sift, finisher);
		if (bytes < 0)
			return fail("cannot read a ring: %s", strerror(-bytes));
		if (!bytes)
			continue;
		write_span(output, span);
		pmutap_ring_release(ring, bytes);
	}
	if (finisher) {
		finisher_end_pass(finisher);
		write_finished(output);
	}
	return 0;
}

static void end_round(struct output *output)
{
	const struct sampler *sampler = output->sampler;

	output->writer.unordered = bpf_filter_aggregates(sampler->bpf) ||
				   (sampler->finisher && !finisher_end_round(sampler->finisher));
	writer_end_round(&output->writer);
}

static void count_bytes(struct output *output)
{
	output->tally.bytes = output->finished_bytes + output->writer.size;
}

static uint64_t signs_of_gaps(const struct output *output)
{
	return output->tally.lost + output->tally.throttles + output->sideband.overrun.lost;
}

static void write_gap_stats(struct output *output)
{
	struct bytes records = {};

	gap_stats_update(&output->gap_stats, &output->tally.aggregated,
			 sideband_lost(&output->sideband), &records);
	writer_add(&output->writer, records.data, records.size);
	free(records.data);
	output->gap_stats_time = now_ns();
	output->gap_stats_signs = signs_of_gaps(output);
}

static bool gap_stats_are_due(const struct output *output)
{
	bool urgent = signs_of_gaps(output) != output->gap_stats_signs;

	return now_ns() - output->gap_stats_time >=
	       (urgent ? URGENT_GAP_STATS_INTERVAL : GAP_STATS_INTERVAL);
}

static int write_pass(struct output *output)
{
	uint64_t before = output->writer.size;

	write_pending(output);
	if (write_samples(output))
		return EXIT_FAILURE;
	if (gap_stats_are_due(output))
		write_gap_stats(output);
	if (output->writer.size != before)
		end_round(output);
	count_bytes(output);
	return 0;
}

static int begin_file(struct output *output)
{
	int fd, status = files_create(&output->files, &fd);

	if (status)
		return status;
	if (fd < 0) {
		output->writer = (struct writer){ .fd = -1, .error = fd };
		return 0;
	}
	if (writer_is_stream(fd))
		status = description_update(&output->description, &output->sideband);
	status = status ?: writer_begin(&output->writer, fd, blocking_write, &output->description);
	if (status)
		return status;
	binaries_begin_file(&output->sideband.binaries);
	if (output->sampler->finisher)
		finisher_restart(output->sampler->finisher);
	if (output->sampler->translator)
		translator_restart(output->sampler->translator);
	if (!output->overwrite)
		write_pending(output);
	end_round(output);
	output->start_bytes = output->writer.size;
	output->start_code_bytes = output->sideband.collector.bytes;
	return 0;
}

static void add_stack(const struct perf_event_header *record, void *context)
{
	struct output *output = context;

	bytes_add(&output->pending, record, record->size);
	output->tally.in_kernel += record->misc == PERF_RECORD_MISC_KERNEL;
}

static void write_stacks(struct output *output)
{
	bpf_filter_flush(output->sampler->bpf, &output->tally.aggregated, add_stack, output);
	writer_add(&output->writer, output->pending.data, output->pending.size);
	output->pending.size = 0;
}

/* Samples that wait for unwind tables do so until @deadline. */
static int finish_file(struct output *output, uint64_t deadline)
{
	if (output->sampler->finisher) {
		tables_settle(output->sampler->tables, deadline);
		write_finished(output);
	}
	if (bpf_filter_aggregates(output->sampler->bpf))
		write_stacks(output);
	write_gap_stats(output);
	if (!output->writer.stream && description_update(&output->description, &output->sideband))
		return EXIT_FAILURE;
	writer_finish(&output->writer, &output->description);
	count_bytes(output);
	output->finished_bytes = output->tally.bytes;
	if (output->tally.in_kernel)
		sideband_save_kernel(&output->sideband);
	return 0;
}

int output_begin(struct output *output)
{
	output->gap_stats_time = now_ns();
	sideband_snapshot(&output->sideband, &output->pending);
	output->snapshot_bytes = output->pending.size;
	return begin_file(output);
}

/*
 * Fill @fresh with a snapshot, of *@snapshot_bytes, and then what the side-band
 * rings hold.  The current file needs the latter too, so it also joins the
 * pending records.  If this fails, there is nothing to free.
 */
static int fresh_start(struct output *output, struct bytes *fresh, size_t *snapshot_bytes)
{
	*fresh = (struct bytes){};
	sideband_read_modules(&output->sideband, &output->pending);
	sideband_snapshot(&output->sideband, fresh);
	*snapshot_bytes = fresh->size;
	if (sideband_read(&output->sideband, fresh)) {
		free(fresh->data);
		return EXIT_FAILURE;
	}
	if (fresh->size)
		bytes_add(&output->pending, fresh->data + *snapshot_bytes,
			  fresh->size - *snapshot_bytes);
	return 0;
}

static int age_history(struct output *output)
{
	struct bytes fresh;

	if (fresh_start(output, &fresh, &output->snapshot_bytes))
		return EXIT_FAILURE;
	free(output->history.data);
	output->history = output->pending;
	output->pending = fresh;
	output->carried_bytes = fresh.size - output->snapshot_bytes;
	return 0;
}

int output_read_sideband(struct output *output)
{
	if (sideband_read(&output->sideband, &output->pending))
		return EXIT_FAILURE;
	if (output->overwrite && output->pending.size - output->snapshot_bytes > HISTORY_BYTES)
		return age_history(output);
	return 0;
}

int output_drain(struct output *output)
{
	if (output_read_sideband(output))
		return EXIT_FAILURE;
	if (now_ns() >= output->next_module_check) {
		sideband_read_modules(&output->sideband, &output->pending);
		output->next_module_check = deadline_in(MODULE_CHECK_INTERVAL);
	}
	return output->overwrite ? 0 : write_pass(output);
}

int output_rotate(struct output *output, bool sampling, const char **name)
{
	const struct sampler *sampler = output->sampler;
	/* Counted stacks can be taken out only while none are added. */
	bool stop = sampling && bpf_filter_aggregates(sampler->bpf);
	size_t snapshot_bytes;
	struct bytes fresh;
	int status;

	*name = NULL;
	if (sideband_settle(&output->sideband, &output->pending))
		return EXIT_FAILURE;
	collector_sync(&output->sideband.collector, true, deadline_in(ROTATION_CODE_WAIT), &output->pending);
	binaries_save(&output->sideband.binaries);
	if ((stop && session_switch(sampler->samples, false)) ||
	    fresh_start(output, &fresh, &snapshot_bytes))
		return EXIT_FAILURE;
	status = bpf_filter_take(sampler->bpf, &output->tally.aggregated);
	if (!status && stop)
		status = session_switch(sampler->samples, true);
	status = status ?: write_pass(output) ?: finish_file(output, deadline_in(ROTATION_TABLE_WAIT));

	free(output->pending.data);
	output->pending = fresh;
	output->snapshot_bytes = snapshot_bytes;
	output->history.size = 0;
	if (status || output->writer.error)
		return status;
	*name = files_put_aside(&output->files);
	return begin_file(output);
}

static void collect_last_code(struct output *output, bool ask)
{
	collector_sync(&output->sideband.collector, ask, deadline_in(output->sideband.binaries.copier.timeout),
		       &output->pending);
}

int output_keep_code(struct output *output)
{
	if (output_read_sideband(output))
		return EXIT_FAILURE;
	collect_last_code(output, true);
	return 0;
}

static int finish_last_file(struct output *output)
{
	uint64_t lost = session_lost(output->sampler->samples);

	if (sideband_settle(&output->sideband, &output->pending))
		return EXIT_FAILURE;
	collect_last_code(output, false);
	sideband_read_modules(&output->sideband, &output->pending);
	if (write_pass(output))
		return EXIT_FAILURE;
	/* A ring reports a loss only with its next record, and there will be none. */
	if (!output->overwrite && lost > output->tally.lost) {
		sideband_add_lost(&output->sideband, &output->pending, lost - output->tally.lost);
		write_pending(output);
	}
	return bpf_filter_take(output->sampler->bpf, &output->tally.aggregated) ?:
	       finish_file(output, NEVER);
}

int output_finish(struct output *output)
{
	if (output->writer.fd >= 0 && finish_last_file(output))
		return EXIT_FAILURE;
	binaries_save(&output->sideband.binaries);
	copier_finish(&output->sideband.binaries.copier);
	return 0;
}
