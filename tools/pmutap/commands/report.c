// SPDX-License-Identifier: GPL-2.0-only
/* pmutap report: where the time went, as text. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/listing_options.h"
#include "commands/load.h"
#include "commands/option.h"
#include "output/advice.h"
#include "output/counterparts.h"
#include "output/focus.h"
#include "output/gaps.h"
#include "output/timeline.h"

#define TERMINAL_ROWS		40
#define TIMELINE_ROWS		20
#define MAX_TIMELINE_ROWS	10000
#define LEAST_BRANCH_PERCENT	0.5

struct report {
	struct input input;
	struct table_layout layout;
	struct listing listing;
	struct tree_options tree;
	bool as_tree, as_timeline;
	struct path_list baseline;
};

enum {
	OPT_CHILDREN = OPT_AFTER_LISTING,
	OPT_NO_CHILDREN,
	OPT_PERIOD,
	OPT_PERCENT_LIMIT,
	OPT_CALLERS,
	OPT_CALLEES,
	OPT_DEPTH,
	OPT_DIFF,
	OPT_BLAME,
	OPT_TIMELINE,
	OPT_STDIO,
};

static const struct option options[] = {
	{ "sort", required_argument, NULL, 's' },
	{ "children", no_argument, NULL, OPT_CHILDREN },
	{ "no-children", no_argument, NULL, OPT_NO_CHILDREN },
	{ "show-nr-samples", no_argument, NULL, 'n' },
	{ "show-total-period", no_argument, NULL, OPT_PERIOD },
	{ "percent-limit", required_argument, NULL, OPT_PERCENT_LIMIT },
	{ "call-graph", no_argument, NULL, 'g' },
	{ "callers", required_argument, NULL, OPT_CALLERS },
	{ "callees", required_argument, NULL, OPT_CALLEES },
	{ "depth", required_argument, NULL, OPT_DEPTH },
	{ "diff", required_argument, NULL, OPT_DIFF },
	{ "blame", no_argument, NULL, OPT_BLAME },
	{ "timeline", no_argument, NULL, OPT_TIMELINE },
	{ "stdio", no_argument, NULL, OPT_STDIO },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static const char help[] =
	"Examples:\n"
	"  pmutap report                      the hottest functions in perf.data\n"
	"  pmutap report --sort line          the hottest source lines\n"
	"  pmutap report --callers malloc     how malloc is reached\n"
	"  pmutap report --state blocked -g   where threads wait (wall-clock)\n"
	"  pmutap report --blame              what they wait for\n"
	"  pmutap report --timeline           when things happen, to find a spike\n"
	"  pmutap report --diff perf.data.old what changed since the last recording\n"
	"\n"
	"Usage: pmutap report [OPTION...] [RECORDING...]\n"
	"\n"
	"Self is the share of samples taken in a row's own code; Total adds all it calls.\n"
	"A wait counts as Self for the function of the program that waits.\n"
	"\n"
	"  -s, --sort KEY,...     what makes a row (file,function): function, file, thread,\n"
	"                         command, process, cpu, state, source, line\n"
	"      --children         order by Total, not by Self\n"
	"      --no-children      show only Self\n"
	"  -n, --show-nr-samples  add the number of samples\n"
	"      --show-total-period  add their summed periods\n"
	"      --percent-limit P  leave out what is below P%\n"
	"      --limit N          show N rows (40 on a terminal); 0 for all\n"
	"  -g, --call-graph       show the tree of all calls\n"
	"      --callers FUNCTION the tree of its callers; a part of its name will do\n"
	"      --callees FUNCTION the tree of what it calls\n"
	"      --depth N          only N levels of a tree\n"
	"      --diff FILE        how each row's time and share changed since FILE\n"
	BLAME_HELP
	"      --timeline         a row for each part of the time (20, or --limit)\n"
	LISTING_HELP
	"\n";

static void take_option(struct report *report, int option, const char *argument)
{
	struct listing *listing = &report->listing;

	switch (option) {
	case 's':
		exit_if_failed(table_layout_parse(&report->layout, argument));
		break;
	case OPT_CHILDREN:
	case OPT_NO_CHILDREN:
		report->layout.by_total = option == OPT_CHILDREN;
		listing->hide_total = option == OPT_NO_CHILDREN;
		break;
	case 'n':
		listing->show_samples = true;
		break;
	case OPT_PERIOD:
		listing->show_weight = true;
		break;
	case OPT_PERCENT_LIMIT:
		listing->least_percent = option_percent("--percent-limit", argument) / 1e4;
		break;
	case 'g':
	case OPT_CALLERS:
	case OPT_CALLEES:
		if (report->as_tree)
			die_usage("give only one of -g, --callers and --callees");
		report->as_tree = true;
		report->tree.focus = argument;
		report->tree.callers = option == OPT_CALLERS;
		break;
	case OPT_DEPTH:
		listing->most_depth = option_number("--depth", argument, 1, INT32_MAX);
		break;
	case OPT_DIFF:
		path_list_add(&report->baseline, argument);
		break;
	case OPT_BLAME:
		input_blame(&report->input);
		break;
	case OPT_TIMELINE:
		report->as_timeline = true;
		break;
	case OPT_STDIO:
		/* perf's way to ask for text, which is all there is here. */
		break;
	case 'h':
		printf("%s%s", help, input_help);
		exit(EXIT_SUCCESS);
	default:
		if (!listing_option(listing, option, argument))
			input_option(&report->input, option, argument);
	}
}

static void settle_rows(struct report *report)
{
	struct listing *listing = &report->listing;

	if (listing->most_rows == SIZE_MAX)
		listing->most_rows = report->as_timeline ? TIMELINE_ROWS :
				     isatty(STDOUT_FILENO) ? TERMINAL_ROWS : 0;
	if (!report->as_timeline)
		return;
	if (report->as_tree || report->baseline.count || report->layout.count)
		die_usage("--timeline does not go with --sort, --diff, -g, --callers or --callees");
	if (!listing->most_rows || listing->most_rows > MAX_TIMELINE_ROWS)
		die_usage("a timeline has 1 to %d rows; choose with --limit", MAX_TIMELINE_ROWS);
	report->input.options.history = true;
	report->input.needs_date = listing->times == TIME_DATE;
}

static void parse_options(struct report *report, int argc, char **argv)
{
	struct profile_options *reading = &report->input.options;
	struct table_layout *layout = &report->layout;
	int option;

	while ((option = listing_getopt(argc, argv, "s:ngh", options)) >= 0)
		take_option(report, option, optarg);
	input_operands(&report->input, argc - optind, argv + optind);
	if (report->as_tree && (report->baseline.count || layout->count))
		die_usage("--sort and --diff are for tables, not for -g, --callers or --callees");
	if (path_list_has(&report->baseline, "-") && path_list_has(&report->input.recordings, "-"))
		die_usage("only one of the two recordings can come from standard input");
	settle_rows(report);
	if (!layout->count)
		exit_if_failed(table_layout_parse(layout, "file,function"));
	if (report->listing.least_percent < 0)
		report->listing.least_percent = report->as_tree ? LEAST_BRANCH_PERCENT : 0;
	reading->by_cpu = table_layout_has(layout, COLUMN_CPU);
	reading->symbols.lines = table_layout_has(layout, COLUMN_SRCLINE) ||
				 table_layout_has(layout, COLUMN_SRCFILE);
}

static void show_table(const struct report *report, struct profile *profile,
		       const struct event *event)
{
	struct table *table = table_build(profile, event, &report->layout);

	list_summary(&report->listing, "", event);
	list_table(&report->listing, table, event);
	table_free(table);
}

static void show_timeline(const struct report *report, struct profile *profile,
			  const struct event *event)
{
	if (!(event->attr.sample_type & PERF_SAMPLE_TIME) || event->summed)
		die("the samples of %s have no times of their own; record without --aggregate or --no-timestamp",
		    event->name);
	list_summary(&report->listing, "", event);
	list_timeline(&report->listing, profile, event, report->listing.most_rows);
}

/* Returns false if the function in focus is in none of the event's stacks. */
static bool show_tree(const struct report *report, struct profile *profile,
		      const struct event *event)
{
	struct tree tree;
	bool found;

	tree_build(&tree, profile, event, &report->tree);
	found = tree.root->frame || !report->tree.focus;
	if (found) {
		list_summary(&report->listing, "", event);
		list_tree(&report->listing, &tree, report->tree.callers);
	}
	if (!(event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)))
		pr_warning("%s was recorded without call chains; record with -g", event->name);
	tree_free(&tree);
	return found;
}

static const struct event *find_event(const struct profile *profile, const char *name)
{
	const struct event *event = next_wanted_event(profile, NULL);

	while (event && !event_is_named(event, name))
		event = next_wanted_event(profile, event);
	return event;
}

/* The event of the same name, whatever its modifiers; or NULL. */
static const struct event *same_event(const struct profile *baseline, const struct event *event)
{
	const char *bare = intern_printf("%.*s", (int)strcspn(event->name, ":"), event->name);

	/* A tracepoint's name has a colon of its own. */
	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		bare = event->name;
	return find_event(baseline, event->name) ?: find_event(baseline, bare);
}

static void warn_if_partial(const struct profile *profile, const struct event *event)
{
	const char *gaps = gaps_brief(&profile->stream, event);

	if (*gaps)
		pr_warning("%s%s: Change and Relative count only the samples that are there; compare the shares",
			   profile->label, gaps);
}

static void show_difference(const struct report *report, struct profile *baseline,
			    struct profile *profile, const struct event *event)
{
	const struct event *same = same_event(baseline, event);
	const struct event *old = same ?: next_wanted_event(baseline, NULL);
	struct table *before = table_build(baseline, old, &report->layout);
	struct table *after = table_build(profile, event, &report->layout);
	bool clocks = event_is_clock(old) && event_is_clock(event);
	bool comparable = (same || clocks) && !old->unweighed && !event->unweighed;

	if (!same)
		pr_warning("%s has no samples of %s; comparing with its %s",
			   path_list_name(&report->baseline), event->name, old->name);
	if (comparable) {
		warn_if_partial(baseline, old);
		warn_if_partial(profile, event);
	}
	list_summary(&report->listing, "Before: ", old);
	list_summary(&report->listing, "After:  ", event);
	list_difference(&report->listing, before, after,
			!comparable ? UNIT_NONE : clocks ? UNIT_NANOSECONDS : UNIT_EVENTS);
	table_free(before);
	table_free(after);
}

static void finish(struct profile *profile)
{
	fflush(stdout);
	advise(profile, NULL);
	profile_free(profile);
}

static int report_main(int argc, char **argv)
{
	struct report report = {
		.listing = {
			.out = stdout,
			.least_percent = -1,
			.most_rows = SIZE_MAX,
			.times = TIME_RELATIVE,
		},
		.tree.by_weight = true,
	};
	struct profile *profile, *baseline = NULL;
	const struct event *event = NULL;
	struct dict aliases = NO_ALIASES;
	bool shown = false;

	parse_options(&report, argc, argv);
	if (report.baseline.count)
		baseline = load_profile(&report.input, &report.baseline);
	profile = load_profile(&report.input, &report.input.recordings);
	if (baseline) {
		baseline->label = path_list_name(&report.baseline);
		profile->label = path_list_name(&report.input.recordings);
		find_counterparts(&aliases, baseline, profile);
		report.layout.aliases = &aliases;
	}
	if (report.tree.focus)
		exit_if_failed(focus_find(profile, &report.tree.focus));
	while ((event = next_wanted_event(profile, event))) {
		if (shown)
			putchar('\n');
		if (baseline)
			show_difference(&report, baseline, profile, event);
		else if (report.as_timeline)
			show_timeline(&report, profile, event);
		else if (!report.as_tree)
			show_table(&report, profile, event);
		else if (!show_tree(&report, profile, event))
			continue;
		shown = true;
	}
	dict_clear(&aliases);
	if (baseline)
		finish(baseline);
	finish(profile);
	if (!shown)
		die("no stack has a function '%s'; spell it as `pmutap report` does, and add --inline if it is inlined",
		    report.tree.focus);
	if (ferror(stdout))
		die("cannot write the whole report to standard output");
	return EXIT_SUCCESS;
}

DEFINE_COMMAND(report, "show where a recording's time went", report_main);
