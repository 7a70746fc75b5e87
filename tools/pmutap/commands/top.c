// SPDX-License-Identifier: GPL-2.0-only
/* `pmutap top`: the hottest code, live. */
#include <string.h>
#include <unistd.h>

#include "capture/poller.h"
#include "commands/command.h"
#include "commands/help.h"
#include "commands/sampling_options.h"
#include "commands/target_options.h"
#include "live/feed.h"
#include "output/gaps.h"
#include "process/signals.h"
#include "top/view.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

#define DEFAULT_DELAY	(2 * NSEC_PER_SEC)
#define FIRST_DELAY	(500 * NSEC_PER_MSEC)
#define DEFAULT_ROWS	20

enum {
	OPT_STDIO = OPT_SAMPLING_END,
	OPT_ITERATIONS,
};

struct top {
	struct target target;
	struct sampling sampling;
	uint64_t delay, iterations;

	struct profile_options reading;
	struct feed feed;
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
	"  -K, --hide_kernel_symbols  leave out the samples in the kernel\n"
	"  -U, --hide_user_symbols    or those in user space\n"
	"  -z, --zero              start each update from nothing; the default, until you press c\n"
	"      --stdio             print tables; the default without a terminal\n"
	"  -E, --entries N         rows in a printed table (20)\n"
	"      --iterations N      end after N updates\n"
	SAMPLING_HELP;

static const struct option own_options[] = {
	{ "delay", required_argument, NULL, 'd' },
	{ "sort", required_argument, NULL, 's' },
	{ "hide_kernel_symbols", no_argument, NULL, 'K' },
	{ "hide_user_symbols", no_argument, NULL, 'U' },
	{ "zero", no_argument, NULL, 'z' },
	{ "stdio", no_argument, NULL, OPT_STDIO },
	{ "entries", required_argument, NULL, 'E' },
	{ "iterations", required_argument, NULL, OPT_ITERATIONS },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static void sort_by(struct top *top, const char *keys)
{
	option_sort_keys(&top->layout, keys);
}

static void take_option(struct top *top, int option, const char *arg)
{
	if (option == 'd')
		top->delay = max(option_duration("-d", arg), 10 * NSEC_PER_MSEC);
	else if (option == 's')
		sort_by(top, arg);
	else if (option == 'K')
		top->reading.filter.hides_kernel = true;
	else if (option == 'U')
		top->reading.filter.hides_user = true;
	else if (option == 'z')
		top->cumulative = false;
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
	while ((option = next_option(argc, argv, "+" TARGET_SHORT_OPTIONS SAMPLING_SHORT_OPTIONS "d:s:E:KUzh",
				     options)) != -1)
		if (!target_option(&top->target, option, optarg) &&
		    !sampling_option(&top->sampling, option, optarg))
			take_option(top, option, optarg);
	free(options);
	if (argv[optind])
		die_usage("top runs no command; start it and give -p, or use `pmutap record`");
	if (top->reading.filter.hides_kernel && top->reading.filter.hides_user)
		die_usage("-K and -U together would hide every sample; give one of them");
	if (top->sampling.events.count > 1)
		die_usage("top shows one event");
	target_finish(&top->target, argv + optind);
	sampling_check(&top->sampling);
	top->view.plain |= !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
	top->view.has_total = top->sampling.call_graph;
}

static void forget_shown(struct top *top)
{
	if (top->shown && !top->cumulative && !top->frozen)
		profile_clear_samples(top->feed.profile);
	top->shown = false;
}

static void start(struct top *top)
{
	table_layout_needs(&top->layout, &top->reading);
	top->sampling.cgroups |= table_layout_has(&top->layout, COLUMN_CGROUP);
	exit_if_failed(signals_hold());
	exit_if_failed(target_find_user(&top->target));
	exit_if_failed(feed_open(&top->feed, &top->sampling, &top->target, &top->reading));
	exit_if_failed(session_switch(top->feed.sampler.samples, true));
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
	top->table = table_build(top->feed.profile, top->feed.event, &top->layout);
	snprintf(top->title, sizeof(top->title), "pmutap top: %s samples of %s%s, %s lost in all%s",
		 format_count(top->feed.event->samples).text, top->feed.event->name,
		 backend_is_module(&top->feed.sampler.backend) ? "" : " from the kernel's perf",
		 format_count(gaps_lost(&top->feed.profile->stream)).text,
		 gaps_brief(&top->feed.profile->stream, top->feed.event));
}

static void update(struct top *top)
{
	forget_shown(top);
	exit_if_failed(feed_count_gaps(&top->feed));
	if (top->frozen)
		return;
	feed_flush(&top->feed);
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
	struct poller poller = { &top->feed.sampler, &top->target, .input = -1 };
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
			exit_if_failed(feed_read_sideband(&top->feed));
		if (woken & WOKEN_BY_SAMPLES) {
			forget_shown(top);
			exit_if_failed(feed_drain(&top->feed));
		}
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
	feed_close(&top.feed);
	return EXIT_SUCCESS;
}

DEFINE_COMMAND(top, "show the hottest code, live", top_main);
