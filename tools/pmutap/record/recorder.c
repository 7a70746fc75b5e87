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
};

static void rotate(struct recorder *recorder)
{
	const char *name;

	status_clear();
	name = output_rotate(&recorder->output, !recorder->paused);
	if (name && !recorder->options->quiet)
		pr_note("wrote %s", name);
	recorder->next_rotation = deadline_in(recorder->options->rotate_time);
}

static void toggle(struct recorder *recorder)
{
	recorder->paused = !recorder->paused;
	recorder->has_sampled = true;
	session_switch(recorder->sampler.samples, !recorder->paused);
	status_clear();
	if (!recorder->options->quiet)
		pr_note("%s", recorder->paused ? "paused" : "resumed");
}

static void handle_signals(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	int number;

	while (!recorder->ending && !recorder->output.writer.error && (number = signals_next())) {
		if (signal_asks_to_stop(number))
			recorder->ending = INTERRUPTED;
		else if (number == SIGCHLD && child_poll(&options->target.child))
			recorder->ending = COMMAND_EXITED;
		else if (number == SIGUSR1)
			toggle(recorder);
		else if (number == SIGUSR2 && (options->rotate || options->sampling.overwrite))
			rotate(recorder);
	}
}

static void step(struct recorder *recorder, unsigned int woken)
{
	const struct record_options *options = recorder->options;
	struct output *output = &recorder->output;
	uint64_t now = now_ns();

	if (woken & WOKEN_BY_SAMPLES || now >= recorder->next_flush)
		output_drain(output);
	else if (woken & WOKEN_BY_SIDEBAND)
		output_read_sideband(output);
	if (now >= recorder->next_flush) {
		recorder->next_flush = now + FLUSH_INTERVAL;
		if (!options->no_status)
			status_show(&output->tally, now - recorder->start, recorder->paused);
	}

	if (woken & WOKEN_BY_SIGNAL)
		handle_signals(recorder);
	if (!recorder->ending && (woken & WOKEN_BY_EXIT || now >= recorder->end))
		recorder->ending = TIME_UP;
	if (recorder->ending || output->writer.error)
		return;
	if (now >= recorder->next_rotation ||
	    (options->rotate_size && output_growth(output) >= options->rotate_size))
		rotate(recorder);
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

static void run(struct recorder *recorder)
{
	struct poller poller = { &recorder->sampler, &recorder->options->target, .input = -1 };

	recorder->start = now_ns();
	recorder->end = deadline_in(recorder->options->duration);
	recorder->next_flush = deadline_in(FLUSH_INTERVAL);
	recorder->next_rotation = deadline_in(recorder->options->rotate_time);
	while (!recorder->ending) {
		uint64_t deadline = min(recorder->end, recorder->next_rotation);

		step(recorder, poller_wait(&poller, min(deadline, recorder->next_flush)));
		if (recorder->output.writer.error)
			end_after_write_error(recorder);
	}
	status_clear();
}

static bool to_stdout(const struct record_options *options)
{
	return !strcmp(options->path, "-");
}

static const char *destination(const struct record_options *options)
{
	return to_stdout(options) ? "standard output" : options->path;
}

static void begin_output(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	struct sampler *sampler = &recorder->sampler;
	struct output *output = &recorder->output;

	*output = (struct output){
		.sampler = sampler,
		.description = { &output->sideband, sampler->events, sampler->nr_events,
				 options->argv },
		.files = {
			.path = options->path,
			.series = options->rotate || options->sampling.overwrite,
			.limit = options->max_files,
		},
		.overwrite = options->sampling.overwrite,
	};
	sideband_init(&output->sideband, sampler, &options->target, options->cache);
	output->sideband.overwrite = output->overwrite;
	gap_log_init(&output->tally.throttled);
	gap_stats_init(&output->gap_stats, sampler, &options->sampling, &options->target);
	if (options->bpf.stacks == AGGREGATE_MAX_STACKS)
		output->gap_stats.settings.flags |= PERFDATA_GAPS_MAP_AT_LIMIT;
	output_begin(output);
	if (output->writer.error)
		die("cannot write %s: %s", destination(options),
		    blocking_error(-output->writer.error));
}

static void announce(const struct record_options *options)
{
	if (options->sampling.paused)
		pr_note("paused; `kill -USR1 %d` starts and stops the sampling", getpid());
	if (options->sampling.overwrite)
		pr_note("keeping the newest samples; `kill -USR2 %d` writes them out", getpid());
	if (!options->target.command && !options->duration)
		pr_note("recording %s; Ctrl-C ends it",
			options->target.nr_pids ? "until the target exits" : "the whole machine");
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

static void start(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	struct target *target = &options->target;
	struct sampler *sampler = &recorder->sampler;

	options->sampling.bpf = bpf_filter_new(&options->bpf);
	options->sampling.wakeup_bytes = wakeup_for_size(options);
	signals_hold();
	if (target->command)
		child_prepare(&target->child, target->command, to_stdout(options));
	sampler_open(sampler, &options->sampling, target);

	/* Changes are tracked before /proc is read, so that none falls in between. */
	if (!target_is_command(target))
		session_switch(sampler->sideband, true);
	begin_output(recorder);
	recorder->paused = options->sampling.paused;
	recorder->has_sampled = !recorder->paused;
	if (!target_is_command(target) && !recorder->paused)
		session_switch(sampler->samples, true);
	if (!options->quiet)
		announce(options);
	child_start(&target->child);
}

static void report_write_error(const struct recorder *recorder)
{
	const struct writer *writer = &recorder->output.writer;

	pr_error("cannot write %s: %s%s", destination(recorder->options),
		 blocking_error(-writer->error),
		 writer->stream ? "" : "; the recording ends here, and what it holds can be read");
}

static void finish(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	struct sampler *sampler = &recorder->sampler;
	struct output *output = &recorder->output;
	const char *where = destination(options);
	char *series = NULL;

	/* This also makes the wall clock report the waits that are still going on. */
	session_switch(sampler->samples, false);
	if (recorder->ending == TIME_UP || recorder->ending == INTERRUPTED)
		child_stop(&options->target.child, recorder->ending == INTERRUPTED);
	output_finish(output);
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
	sampler_close(sampler);
	bpf_filter_free(options->sampling.bpf);
}

int record(struct record_options *options)
{
	struct recorder recorder = { .options = options };
	int status;

	start(&recorder);
	run(&recorder);
	finish(&recorder);
	status = child_wait(&options->target.child);
	return status ?: recorder.output.writer.error ? EXIT_FAILURE : EXIT_SUCCESS;
}
