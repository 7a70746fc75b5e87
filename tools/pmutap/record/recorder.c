// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/poller.h"
#include "process/blocking_io.h"
#include "process/signals.h"
#include "record/output.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

/* How much a recorder that is killed can lose, and how often the status line changes. */
#define FLUSH_INTERVAL	(500 * NSEC_PER_MSEC)
#define USUAL_HALF_RING	(256 << 10)

enum ending {
	NOT_YET,
	COMMAND_EXITED,
	TIME_UP,
	INTERRUPTED,
	WRITE_FAILED,
};

struct recorder {
	struct record_options *options;
	struct sampler sampler;
	struct output output;
	enum ending ending;
	bool paused, has_sampled;
	uint64_t start, end, next_flush, next_rotation;
	uint64_t resumption;		/* by --delay */
};

static int rotate(struct recorder *recorder)
{
	const char *name;

	status_clear();
	if (output_rotate(&recorder->output, !recorder->paused, &name))
		return EXIT_FAILURE;
	if (name && !recorder->options->quiet)
		pr_note("wrote %s", name);
	recorder->next_rotation = deadline_in(recorder->options->rotate_time);
	return 0;
}

static int toggle(struct recorder *recorder)
{
	recorder->paused = !recorder->paused;
	recorder->has_sampled = true;
	recorder->resumption = NEVER;
	if (session_switch(recorder->sampler.samples, !recorder->paused))
		return EXIT_FAILURE;
	status_clear();
	if (!recorder->options->quiet)
		pr_note("%s", recorder->paused ? "paused" : "resumed");
	return 0;
}

static int handle_signals(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	int number, status = 0;

	while (!status && !recorder->ending && !recorder->output.writer.error &&
	       (number = signals_next())) {
		if (signal_asks_to_stop(number))
			recorder->ending = INTERRUPTED;
		else if (number == SIGCHLD && child_poll(&options->target.child))
			recorder->ending = COMMAND_EXITED;
		else if (number == SIGUSR1)
			status = toggle(recorder);
		else if (number == SIGUSR2 && (options->rotate || options->sampling.overwrite))
			status = rotate(recorder);
	}
	return status;
}

static int step(struct recorder *recorder, unsigned int woken)
{
	const struct record_options *options = recorder->options;
	struct output *output = &recorder->output;
	uint64_t now = now_ns();
	int status = 0;

	if (woken & WOKEN_BY_SAMPLES || now >= recorder->next_flush)
		status = output_drain(output);
	else if (woken & WOKEN_BY_SIDEBAND)
		status = output_read_sideband(output);
	if (status)
		return status;
	if (now >= recorder->next_flush) {
		recorder->next_flush = now + FLUSH_INTERVAL;
		if (!options->no_status)
			status_show(&output->tally, now - recorder->start, recorder->paused);
	}

	if (woken & WOKEN_BY_SIGNAL && handle_signals(recorder))
		return EXIT_FAILURE;
	if (!recorder->ending && (woken & WOKEN_BY_EXIT || now >= recorder->end))
		recorder->ending = TIME_UP;
	if (recorder->ending || output->writer.error)
		return 0;
	if (now >= recorder->resumption)
		return toggle(recorder);
	if (now >= recorder->next_rotation ||
	    (options->rotate_size && output_growth(output) >= options->rotate_size))
		return rotate(recorder);
	return 0;
}

static void end_after_write_error(struct recorder *recorder)
{
	int number;

	/* A write may have failed because we were asked to stop, which the command must hear. */
	while (recorder->ending != INTERRUPTED && (number = signals_next()))
		if (signal_asks_to_stop(number))
			recorder->ending = INTERRUPTED;
	if (recorder->ending != INTERRUPTED)
		recorder->ending = WRITE_FAILED;
}

static int run(struct recorder *recorder)
{
	struct poller poller = { &recorder->sampler, &recorder->options->target, .input = -1 };

	recorder->start = now_ns();
	recorder->resumption = deadline_in(recorder->options->delay);
	recorder->end = recorder->options->duration ?
			deadline_in(recorder->options->delay + recorder->options->duration) : NEVER;
	recorder->next_flush = deadline_in(FLUSH_INTERVAL);
	recorder->next_rotation = deadline_in(recorder->options->rotate_time);
	while (!recorder->ending) {
		uint64_t deadline = min(recorder->end, recorder->next_rotation);

		deadline = min(deadline, recorder->resumption);
		if (step(recorder, poller_wait(&poller, min(deadline, recorder->next_flush))))
			return EXIT_FAILURE;
		if (recorder->output.writer.error)
			end_after_write_error(recorder);
	}
	status_clear();
	return 0;
}

static bool to_stdout(const struct record_options *options)
{
	return !strcmp(options->path, "-");
}

static const char *destination(const struct record_options *options)
{
	return to_stdout(options) ? "standard output" : options->path;
}

static int begin_output(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	struct sampler *sampler = &recorder->sampler;
	struct output *output = &recorder->output;
	int status;

	*output = (struct output){
		.sampler = sampler,
		.files = {
			.path = options->path,
			.series = options->rotate || options->sampling.overwrite,
			.limit = options->max_files,
		},
		.overwrite = options->sampling.overwrite,
	};
	description_init(&output->description, sampler, options->argv);
	output->description.compression = options->compression;
	status = sideband_init(&output->sideband, sampler, &options->target, options->cache);
	if (status)
		return status;
	output->sideband.overwrite = output->overwrite;
	gap_log_init(&output->tally.throttled);
	gap_stats_init(&output->gap_stats, sampler, &options->sampling, &options->target);
	if (options->bpf.stacks == AGGREGATE_MAX_STACKS)
		output->gap_stats.settings.flags |= PERFDATA_GAPS_MAP_AT_LIMIT;
	status = output_begin(output);
	if (status || !output->writer.error)
		return status;
	return fail("cannot write %s: %s", destination(options),
		    blocking_error(-output->writer.error));
}

static void announce(const struct record_options *options)
{
	if (options->sampling.paused && !options->delay)
		pr_note("paused; `kill -USR1 %d` starts and stops the sampling", getpid());
	if (options->sampling.overwrite)
		pr_note("keeping the newest samples; `kill -USR2 %d` writes them out", getpid());
	if (!options->target.command && !options->duration)
		pr_note("recording %s; Ctrl-C ends it",
			options->target.nr_pids ? "until the target exits" : options->target.cgroup ?: "the whole machine");
}

/*
 * A file's size is known only once the rings are drained.  So that it ends near
 * its limit, they must wake us before they together hold a quarter of that.
 */
static uint32_t wakeup_for_size(const struct record_options *options)
{
	uint64_t half_ring = (uint64_t)options->sampling.ring_pages * getpagesize() / 2;
	uint64_t bytes = options->rotate_size / 4 / sysconf(_SC_NPROCESSORS_ONLN) ?: 1;

	/* Left alone, a ring wakes us when it is half full. */
	return options->rotate_size && bytes < (half_ring ?: USUAL_HALF_RING) ? bytes : 0;
}

static int start(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	struct target *target = &options->target;
	struct sampler *sampler = &recorder->sampler;
	int status;

	options->sampling.wakeup_bytes = wakeup_for_size(options);
	status = bpf_filter_new(&options->bpf, &options->sampling.bpf) ?: signals_hold();
	if (!status && target->command)
		status = child_prepare(&target->child, target->command, to_stdout(options));
	status = status ?: target_find_user(target) ?: sampler_open(sampler, &options->sampling, target);

	/* Changes are tracked before /proc is read, so that none falls in between. */
	if (!status && !target_is_command(target))
		status = session_switch(sampler->sideband, true);
	status = status ?: begin_output(recorder);

	recorder->paused = options->sampling.paused;
	recorder->has_sampled = !recorder->paused;
	if (!status && !target_is_command(target) && !recorder->paused)
		status = session_switch(sampler->samples, true);
	if (status)
		return status;
	if (!options->quiet)
		announce(options);
	child_start(&target->child);
	return 0;
}

static void report_write_error(const struct recorder *recorder)
{
	const struct writer *writer = &recorder->output.writer;

	pr_error("cannot write %s: %s%s", destination(recorder->options),
		 blocking_error(-writer->error),
		 writer->stream ? "" : "; the recording ends here, and what it holds can be read");
}

static int finish(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	struct sampler *sampler = &recorder->sampler;
	struct output *output = &recorder->output;
	const char *where = destination(options);
	char *series = NULL;

	/* This also makes the wall clock report the waits that are still going on. */
	if (session_switch(sampler->samples, false) || output_keep_code(output))
		return EXIT_FAILURE;
	if (recorder->ending == TIME_UP || recorder->ending == INTERRUPTED)
		child_stop(&options->target.child, recorder->ending == INTERRUPTED);
	if (output_finish(output))
		return EXIT_FAILURE;
	if (output->writer.error)
		report_write_error(recorder);
	else if (options->rotate)
		files_put_aside(&output->files);
	else
		files_leave(&output->files);
	if (output->files.nr_kept)
		series = xasprintf("%s%s*", where, options->rotate ? "." : "");

	summary_warn(&output->gap_stats, &output->tally, !recorder->has_sampled);
	if (!options->quiet)
		summary_print(&output->gap_stats, &output->tally, output->overwrite,
			      series ?: where);
	free(series);
	return 0;
}

int record(struct record_options *options)
{
	struct recorder recorder = { .options = options };
	int status = start(&recorder) ?: run(&recorder) ?: finish(&recorder);

	collector_close(&recorder.output.sideband.collector);
	description_free(&recorder.output.description);
	sampler_close(&recorder.sampler);
	bpf_filter_free(options->sampling.bpf);
	if (status)
		return status;
	status = child_wait(&options->target.child);
	return status ?: recorder.output.writer.error ? EXIT_FAILURE : EXIT_SUCCESS;
}
