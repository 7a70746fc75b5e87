// SPDX-License-Identifier: GPL-2.0-only
/* `pmutap top`: the hottest code, live. */
#include <string.h>
#include <unistd.h>

#include "capture/gap_stats.h"
#include "capture/poller.h"
#include "capture/sideband.h"
#include "commands/command.h"
#include "commands/help.h"
#include "commands/sampling_options.h"
#include "commands/target_options.h"
#include "output/gaps.h"
#include "perfdata/record.h"
#include "process/signals.h"
#include "top/view.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

#define DEFAULT_DELAY	(2 * NSEC_PER_SEC)
#define FIRST_DELAY	(500 * NSEC_PER_MSEC)
#define DEFAULT_ROWS	20
/* How long an update waits for the unwind tables that its samples need. */
#define TABLE_WAIT	(200 * NSEC_PER_MSEC)

enum {
	OPT_STDIO = OPT_SAMPLING_END,
	OPT_ITERATIONS,
};

struct top {
	struct target target;
	struct sampling sampling;
	uint64_t delay, iterations;

	struct sampler sampler;
	struct sideband sideband;
	struct gap_stats gap_stats;
	struct bytes records;
	struct profile *profile;
	struct event *event;
	struct table_layout layout;
	struct table *table;
	struct view view;
	char title[256];
	size_t kind;		/* in views[] */
	bool cumulative, frozen, done;
	bool shown;		/* the profile's samples; they go before the next come */
};

static const char * const views[] = { "file,function", "command", "thread", "file" };

static const char help[] =
	"Examples:\n"
	"  pmutap top                          the whole machine\n"
	"  pmutap top -g -e wall-clock -p 1234 where a process runs and waits\n"
	"\n"
	"Usage: pmutap top [OPTION...]\n"
	"\n"
	TARGET_HELP
	"  -d, --delay TIME        between updates (2s)\n"
	"  -s, --sort KEY,...      what makes a row, as in `pmutap report`\n"
	"      --stdio             print tables; the default without a terminal\n"
	"  -E, --entries N         rows in a printed table (20)\n"
	"      --iterations N      end after N updates\n"
	SAMPLING_HELP;

static const struct option own_options[] = {
	{ "delay", required_argument, NULL, 'd' },
	{ "sort", required_argument, NULL, 's' },
	{ "stdio", no_argument, NULL, OPT_STDIO },
	{ "entries", required_argument, NULL, 'E' },
	{ "iterations", required_argument, NULL, OPT_ITERATIONS },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static void sort_by(struct top *top, const char *keys)
{
	exit_if_failed(table_layout_parse(&top->layout, keys));
}

static void take_option(struct top *top, int option, const char *arg)
{
	if (option == 'd')
		top->delay = max(option_duration("-d", arg), 10 * NSEC_PER_MSEC);
	else if (option == 's')
		sort_by(top, arg);
	else if (option == OPT_STDIO)
		top->view.plain = true;
	else if (option == 'E')
		top->view.max_rows = option_number("-E", arg, 1, INT_MAX);
	else if (option == OPT_ITERATIONS)
		top->iterations = option_number("--iterations", arg, 1, INT_MAX);
	else
		help_or_refuse(option, "pmutap top", help);
}

static void parse(struct top *top, int argc, char **argv)
{
	struct option *options = join_options(own_options, target_options, sampling_options);
	int option;

	sort_by(top, views[0]);
	while ((option = getopt_long(argc, argv, "+" TARGET_SHORT_OPTIONS SAMPLING_SHORT_OPTIONS
				     "d:s:E:h", options, NULL)) != -1)
		if (!target_option(&top->target, option, optarg) &&
		    !sampling_option(&top->sampling, option, optarg))
			take_option(top, option, optarg);
	free(options);
	if (argv[optind])
		die_usage("top runs no command; start it and give -p, or use `pmutap record`");
	if (top->sampling.events.count > 1)
		die_usage("top shows one event");
	target_finish(&top->target, argv + optind);
	sampling_check(&top->sampling);
	top->view.plain |= !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
	top->view.has_total = top->sampling.call_graph;
}

static void feed_whole(struct top *top, const struct perf_event_header *record)
{
	struct bytes translated = {};

	if (!translator_wants(record)) {
		stream_feed(&top->profile->stream, record);
		return;
	}
	translate(top->sampler.translator, record, &translated);
	for_each_record(record, translated.data, translated.size)
		stream_feed(&top->profile->stream, record);
	free(translated.data);
}

static int feed_sample(const struct perf_event_header *record, void *context)
{
	struct top *top = context;

	if (top->sampler.finisher && finisher_wants(top->sampler.finisher, record))
		finisher_hold(top->sampler.finisher, record);
	else
		feed_whole(top, record);
	return 0;
}

static void feed_sideband(struct top *top)
{
	const struct perf_event_header *record;

	for_each_record(record, top->records.data, top->records.size) {
		stream_feed(&top->profile->stream, record);
		if (top->sampler.finisher)
			finisher_note(top->sampler.finisher, record);
	}
	top->records.size = 0;
}

static void feed_finished(struct top *top)
{
	struct bytes *finished = finisher_output(top->sampler.finisher);
	const struct perf_event_header *record;

	for_each_record(record, finished->data, finished->size)
		feed_whole(top, record);
	finished->size = 0;
}

static void read_modules(struct top *top)
{
	size_t before = top->records.size;

	sideband_read_modules(&top->sideband, &top->records);
	if (top->records.size != before)
		kernel_forget_lists(&top->profile->stream.machine.dsos.kernel);
}

static void forget_shown(struct top *top)
{
	if (top->shown && !top->cumulative && !top->frozen)
		profile_clear_samples(top->profile);
	top->shown = false;
}

static void drain(struct top *top)
{
	struct perf_event_header mark = { PERFDATA_RECORD_FINISHED_ROUND, 0, sizeof(mark) };
	struct finisher *finisher = top->sampler.finisher;
	int err;

	forget_shown(top);
	exit_if_failed(sideband_read(&top->sideband, &top->records));
	read_modules(top);
	feed_sideband(top);
	err = pmutap_session_read(top->sampler.samples, feed_sample, top);
	if (err)
		die("cannot read a ring: %s", strerror(-err));
	if (finisher) {
		finisher_end_pass(finisher);
		feed_finished(top);
	}
	if (!finisher || finisher_end_round(finisher))
		stream_feed(&top->profile->stream, &mark);
}

static void start(struct top *top)
{
	struct profile_options options = {
		.by_cpu = table_layout_has(&top->layout, COLUMN_CPU),
		.symbols.lines = table_layout_has(&top->layout, COLUMN_SRCFILE) ||
				 table_layout_has(&top->layout, COLUMN_SRCLINE),
	};
	const struct sampled_event *event;

	exit_if_failed(signals_hold());
	exit_if_failed(sampler_open(&top->sampler, &top->sampling, &top->target));
	event = top->sampler.events;
	top->profile = profile_new(&options);
	top->event = stream_add_event(&top->profile->stream, &event->attr,
				      (const uint64_t *)event->ids, event->nr_ids, event->name);
	top->profile->stream.recording.by_pmutap = true;
	top->profile->stream.recording.by_tables = top->sampler.tables;
	exit_if_failed(sideband_init(&top->sideband, &top->sampler, &top->target,
				     CACHE_UNREACHABLE));
	gap_stats_init(&top->gap_stats, &top->sampler, &top->sampling, &top->target);
	exit_if_failed(session_switch(top->sampler.sideband, true));
	sideband_snapshot(&top->sideband, &top->records);
	exit_if_failed(session_switch(top->sampler.samples, true));
}

static void draw(struct top *top)
{
	char *title = xasprintf("%s%s%s", top->title, top->cumulative ? ", cumulative" : "",
				top->frozen ? ", frozen" : "");

	top->view.title = title;
	top->view.table = top->table;
	exit_if_failed(view_draw(&top->view));
	free(title);
}

static void rebuild(struct top *top)
{
	if (top->table)
		table_free(top->table);
	top->table = table_build(top->profile, top->event, &top->layout);
	snprintf(top->title, sizeof(top->title), "pmutap top: %s samples of %s%s, %s lost in all%s",
		 format_count(top->event->samples).text, top->event->name,
		 backend_is_module(&top->sampler.backend) ? "" : " from the kernel's perf",
		 format_count(gaps_lost(&top->profile->stream)).text,
		 gaps_brief(&top->profile->stream, top->event));
}

static void update(struct top *top)
{
	exit_if_failed(sideband_settle(&top->sideband, &top->records));
	gap_stats_update(&top->gap_stats, NULL, sideband_lost(&top->sideband), &top->records);
	drain(top);
	if (top->frozen)
		return;
	if (top->sampler.finisher) {
		tables_settle(top->sampler.tables, deadline_in(TABLE_WAIT));
		feed_finished(top);
	}
	stream_flush(&top->profile->stream);
	rebuild(top);
	draw(top);
	top->shown = true;
	top->done |= top->iterations && !--top->iterations;
}

static void handle_keys(struct top *top)
{
	int key;

	while ((key = view_key(&top->view))) {
		if (key == 'q')
			top->done = true;
		else if (key == 'c')
			top->cumulative = !top->cumulative;
		else if (key == ' ')
			top->frozen = !top->frozen;
		else if (key == 's')
			top->layout.by_total = !top->layout.by_total;
		else if (key == 'v')
			sort_by(top, views[++top->kind % ARRAY_SIZE(views)]);
		if (key == 's' || key == 'v')
			rebuild(top);
	}
	draw(top);
}

static void handle_signals(struct top *top)
{
	int number;

	while ((number = signals_next())) {
		top->done |= signal_asks_to_stop(number);
		if (number == SIGWINCH && !top->view.plain) {
			view_resize();
			draw(top);
		}
	}
}

static void run(struct top *top)
{
	struct poller poller = { &top->sampler, &top->target, .input = -1 };
	uint64_t next = deadline_in(top->delay);

	if (!top->view.plain) {
		poller.input = STDIN_FILENO;
		next = min(next, deadline_in(FIRST_DELAY));
		strcpy(top->title, "pmutap top: collecting samples");
		draw(top);
	}
	while (!top->done) {
		unsigned int woken = poller_wait(&poller, next);

		if (woken & WOKEN_BY_SIDEBAND)
			exit_if_failed(sideband_read(&top->sideband, &top->records));
		if (woken & WOKEN_BY_SAMPLES)
			drain(top);
		if (woken & WOKEN_BY_INPUT)
			handle_keys(top);
		if (woken & WOKEN_BY_SIGNAL)
			handle_signals(top);
		if (woken & WOKEN_BY_EXIT || now_ns() >= next) {
			update(top);
			next = deadline_in(top->delay);
		}
		top->done |= !!(woken & (WOKEN_BY_EXIT | WOKEN_BY_HANGUP));
	}
}

static int top_main(int argc, char **argv)
{
	struct top top = {
		.sampling = { .long_lived = true, .keeps_tables = true },
		.delay = DEFAULT_DELAY,
		.view.max_rows = DEFAULT_ROWS,
	};

	parse(&top, argc, argv);
	start(&top);
	exit_if_failed(view_open(&top.view));
	run(&top);
	collector_close(&top.sideband.collector);
	sampler_close(&top.sampler);
	return EXIT_SUCCESS;
}

DEFINE_COMMAND(top, "show the hottest code, live", top_main);
