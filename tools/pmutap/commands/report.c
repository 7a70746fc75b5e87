// SPDX-License-Identifier: GPL-2.0-only
/* pmutap report: where the time went, as text. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/compare.h"
#include "commands/listing_options.h"
#include "commands/load.h"
#include "commands/option.h"
#include "output/advice.h"
#include "output/chains.h"
#include "output/focus.h"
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
	struct chain_style chains;
	bool as_tree, as_timeline, with_header, only_header;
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
	OPT_HEADER,
	OPT_HEADER_ONLY,
	OPT_QUANTUM,
};

static const struct option options[] = {
	{ "sort", required_argument, NULL, 's' },
	{ "children", no_argument, NULL, OPT_CHILDREN },
	{ "no-children", no_argument, NULL, OPT_NO_CHILDREN },
	{ "show-nr-samples", no_argument, NULL, 'n' },
	{ "show-total-period", no_argument, NULL, OPT_PERIOD },
	{ "percent-limit", required_argument, NULL, OPT_PERCENT_LIMIT },
	{ "call-graph", optional_argument, NULL, 'g' },
	{ "callers", required_argument, NULL, OPT_CALLERS },
	{ "callees", required_argument, NULL, OPT_CALLEES },
	{ "depth", required_argument, NULL, OPT_DEPTH },
	{ "diff", required_argument, NULL, OPT_DIFF },
	{ "blame", no_argument, NULL, OPT_BLAME },
	{ "timeline", no_argument, NULL, OPT_TIMELINE },
	{ "header", no_argument, NULL, OPT_HEADER },
	{ "header-only", no_argument, NULL, OPT_HEADER_ONLY },
	{ "time-quantum", required_argument, NULL, OPT_QUANTUM },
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
	"  pmutap report -g folded,0,caller   each function with the stacks that end in it\n"
	"\n"
	"Usage: pmutap report [OPTION...] [RECORDING...]\n"
	"\n"
	"Self is the share of samples taken in a row's own code; Total adds all it calls.\n"
	"A wait counts as Self for the function of the program that waits.\n"
	"\n"
	"  -s, --sort KEY,...     what makes a row (file,function): function, file, thread,\n"
	"                         command, process, cpu, cgroup, time, state, address, source, line\n"
	"      --time-quantum TIME  the step of --sort time (100ms); a bare number is seconds\n"
	"      --children         order by Total, not by Self\n"
	"      --no-children      show only Self\n"
	"  -n, --show-nr-samples  add the number of samples\n"
	"      --show-total-period  add their summed periods\n"
	"      --percent-limit P  leave out what is below P%\n"
	"      --limit N          show N rows (40 on a terminal); 0 for all\n"
	"  -g, --call-graph       show the tree of all calls\n"
	"                         or, given TYPE[,PERCENT[,LIMIT]][,ORDER][,VALUE], each row's\n"
	"                         call chains: graph, fractal, flat, folded or none; caller or\n"
	"                         callee first; percent, period or count\n"
	"      --callers FUNCTION the tree of its callers; a part of its name will do\n"
	"      --callees FUNCTION the tree of what it calls\n"
	"      --depth N          only N levels of a tree\n"
	"      --diff FILE        how each row's time and share changed since FILE\n"
	BLAME_HELP
	"      --timeline         a row for each part of the time (20, or --limit)\n"
	"      --header           first say where, when and how it was recorded\n"
	"      --header-only      only that\n"
	LISTING_HELP
	"\n";

static void take_option(struct report *report, int option, const char *argument)
{
	struct listing *listing = &report->listing;

	switch (option) {
	case 's':
		option_sort_keys(&report->layout, argument);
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
	case OPT_HEADER:
	case OPT_HEADER_ONLY:
		report->with_header = true;
		report->only_header |= option == OPT_HEADER_ONLY;
		break;
	case OPT_QUANTUM:
		report->input.options.time_quantum = max(option_duration("--time-quantum", argument), NSEC_PER_USEC);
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
		show_input_help(help);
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

/* A @word that names no recording, and does not look like a path, is taken for a misspelt value. */
static bool is_chain_style(const char *word)
{
	return word && *word != '-' && !recording_exists(word) &&
	       (chain_style_is_meant(word) || strchr(word, ',') || !strpbrk(word, "./"));
}

/* As in perf, the value of -g may be the next word.  But that may be a recording here. */
static bool take_chain_style(struct report *report, int argc, char **argv)
{
	if (!optarg && !is_chain_style(optind < argc ? argv[optind] : NULL))
		return false;
	exit_if_failed(chain_style_parse(&report->chains, optarg ?: argv[optind++]));
	return true;
}

static void parse_options(struct report *report, int argc, char **argv)
{
	struct table_layout *layout = &report->layout;
	int option;

	while ((option = listing_getopt(argc, argv, "s:ngh", options)) >= 0)
		if (option != 'g' || !take_chain_style(report, argc, argv))
			take_option(report, option, optarg);
	input_operands(&report->input, argc - optind, argv + optind);
	if (report->as_tree && (report->baseline.count || layout->count))
		die_usage("--sort and --diff are for tables, not for -g, --callers or --callees");
	if (report->chains.type && (report->as_tree || report->as_timeline || report->baseline.count))
		die_usage("call chains under the rows do not go with --callers, --callees, --timeline or --diff");
	settle_rows(report);
	if (!layout->count)
		exit_if_failed(table_layout_parse(layout, "file,function"));
	if (report->listing.least_percent < 0)
		report->listing.least_percent = report->as_tree ? LEAST_BRANCH_PERCENT : 0;
	table_layout_needs(layout, &report->input.options);
	report->input.needs_cgroups = table_layout_has(layout, COLUMN_CGROUP);
}

static void warn_without_chains(const struct event *event)
{
	if (!(event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)))
		pr_warning("%s was recorded without call chains; record with -g", event->name);
}

static void show_table(const struct report *report, struct profile *profile,
		       const struct event *event)
{
	struct table *table = table_build(profile, event, &report->layout);

	list_summary(&report->listing, "", event);
	if (report->chains.type) {
		list_table_with_chains(&report->listing, table, profile, event, &report->chains);
		warn_without_chains(event);
	} else {
		list_table(&report->listing, table, event, NULL, NULL);
	}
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
	warn_without_chains(event);
	tree_free(&tree);
	return found;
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
	struct profile *profile;
	const struct event *event = NULL;
	bool shown = false;

	parse_options(&report, argc, argv);
	if (report.with_header)
		show_headers(&report.input.recordings, !report.only_header);
	if (report.only_header)
		return EXIT_SUCCESS;
	if (report.baseline.count)
		return compare_as_tables(&report.input, &report.baseline, &report.listing, &report.layout);
	profile = load_profile(&report.input, &report.input.recordings);
	if (report.tree.focus)
		exit_if_failed(focus_find(profile, NULL, &report.tree.focus, &(bool){ false }));
	while ((event = next_wanted_event(profile, event))) {
		if (shown)
			putchar('\n');
		if (report.as_timeline)
			show_timeline(&report, profile, event);
		else if (!report.as_tree)
			show_table(&report, profile, event);
		else if (!show_tree(&report, profile, event))
			continue;
		shown = true;
	}
	fflush(stdout);
	advise(profile, NULL);
	if (!shown)
		die("no stack has a function '%s'%s; spell it as `pmutap report` does, and add --inline if it is inlined",
		    report.tree.focus, focus_nearest(profile, NULL, report.tree.focus));
	profile_free(profile);
	if (ferror(stdout))
		die("cannot write the whole report to standard output");
	return EXIT_SUCCESS;
}

DEFINE_COMMAND(report, "show where a recording's time went", report_main);
