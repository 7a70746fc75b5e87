// SPDX-License-Identifier: GPL-2.0-only
/* pmutap diff: what has changed between two recordings, as a table or as a flame graph. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/compare.h"
#include "commands/graph_options.h"
#include "commands/load.h"
#include "commands/option.h"
#include "commands/save.h"

#define TERMINAL_ROWS	40

struct request {
	struct input input;
	struct path_list baseline;
	struct listing listing;
	struct table_layout layout;
	struct export export;
	int (*write)(const struct export *export);	/* NULL for a table */
	const char *output;
	bool by_shares, inlines_given, shapes_table;
};

enum {
	OPT_FORMAT = OPT_AFTER_GRAPH,
	OPT_SHARES,
	OPT_CHILDREN,
	OPT_PERCENT_LIMIT,
	OPT_BLAME,
};

static const struct option options[] = {
	{ "sort", required_argument, NULL, 's' },
	{ "children", no_argument, NULL, OPT_CHILDREN },
	{ "percent-limit", required_argument, NULL, OPT_PERCENT_LIMIT },
	{ "output", required_argument, NULL, 'o' },
	{ "format", required_argument, NULL, OPT_FORMAT },
	{ "shares", no_argument, NULL, OPT_SHARES },
	{ "blame", no_argument, NULL, OPT_BLAME },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static const char help[] =
	"Examples:\n"
	"  pmutap diff                           perf.data against perf.data.old\n"
	"  pmutap diff old.data new.data --children\n"
	"  pmutap diff old.data new.data -o diff.svg\n"
	"\n"
	"Usage: pmutap diff [OPTION...] [OLD [NEW]]\n"
	"\n"
	"  -s, --sort KEY,...     what makes a row, as in `pmutap report`\n"
	"      --children         compare Total, not Self\n"
	"      --percent-limit P  leave out changes below P%\n"
	"      --limit N          show N rows (40 on a terminal); 0 for all\n"
	"  -t, --field-separator C  separate the fields with C, as in CSV\n"
	"      --full-names       keep the template arguments of long names\n"
	BLAME_HELP
	"  -o, --output FILE      write a flame graph instead: red has grown, blue has shrunk\n"
	"      --format FORMAT    svg, or folded stacks with both weights\n"
	"      --shares           there compare shares, for recordings of different length\n"
	GRAPH_HELP
	"\n";

static void choose_format(struct request *request, const char *name)
{
	if (!strcasecmp(name, "svg"))
		request->write = export_svg;
	else if (!strcmp(name, "folded") || !strcmp(name, "txt"))
		request->write = export_folded;
	else
		die_usage("a difference is written as svg or folded; name the output FILE.svg, or give --format");
}

static void take_option(struct request *request, int option, const char *argument)
{
	request->inlines_given |= option == OPT_INLINE || option == OPT_NO_INLINE;
	request->shapes_table |= option == OPT_PERCENT_LIMIT || option == OPT_LIMIT || option == OPT_FULL_NAMES || option == 't';
	if (option == 's')
		option_sort_keys(&request->layout, argument);
	else if (option == OPT_CHILDREN)
		request->layout.by_total = true;
	else if (option == OPT_PERCENT_LIMIT)
		request->listing.least_percent = option_percent("--percent-limit", argument) / 1e4;
	else if (option == 'o')
		request->output = argument;
	else if (option == OPT_FORMAT)
		choose_format(request, argument);
	else if (option == OPT_SHARES)
		request->by_shares = true;
	else if (option == OPT_BLAME)
		input_blame(&request->input);
	else if (option == 'h')
		show_input_help(help);
	else if (!graph_option(&request->export, option, argument) && !listing_option(&request->listing, option, argument))
		input_option(&request->input, option, argument);
}

/* In perf's diff, unlike its other commands, -C names commands and -c a computation. */
static int as_perf_means(int option, char **argv)
{
	const char *word = argv[optind - 1] == optarg ? argv[optind - 2] : argv[optind - 1];

	if (option == 'c' && word[1] != '-')
		die_usage("the table has each of perf's -c delta and ratio; for its others, use `perf diff`, and for commands --comms");
	return option == 'C' && word[1] != '-' && optarg[strspn(optarg, "0123456789,-")] ? 'c' : option;
}

static void take_operands(struct request *request, int count, char **operands)
{
	if (count + !!request->input.recordings.count > 2)
		die_usage("diff compares two recordings; for several on a side, use `pmutap report --diff OLD... NEW...`, with one --diff for each OLD");
	path_list_add(&request->baseline, count ? operands[0] : "perf.data.old");
	input_operands(&request->input, count == 2, operands + 1);
}

static void warn_of_idle_options(const struct request *request)
{
	if (request->write && request->shapes_table)
		pr_warning("--percent-limit, --limit, --full-names and -t change only the table; a flame graph has --min-width");
	if (!request->write && request->by_shares)
		pr_warning("--shares changes only a graph; the table always has the shares, under Before, After and Points");
	if (!request->write && (request->export.title || request->export.tree.threads))
		pr_warning("--title and --threads change only a graph; for a row for each thread, give --sort thread");
}

static void parse_options(struct request *request, int argc, char **argv)
{
	struct option *all = join_options(options, graph_options, NULL);
	int option;

	while ((option = listing_getopt(argc, argv, "s:o:h", all)) >= 0)
		take_option(request, option == 'c' || option == 'C' ? as_perf_means(option, argv) : option, optarg);
	free(all);
	take_operands(request, argc - optind, argv + optind);
	if (request->output && !request->write)
		choose_format(request, strrchr(request->output, '.') ? strrchr(request->output, '.') + 1 : "");
	if (!request->output && request->write == export_svg && isatty(STDOUT_FILENO))
		request->output = "diff.svg";
	if (request->output && !strcmp(request->output, "-"))
		request->output = NULL;
	graph_check(&request->export, request->write);
	if (request->write && (request->layout.count || request->layout.by_total))
		die_usage("--sort and --children are for the table; a graph has whole stacks");
	warn_of_idle_options(request);
	refuse_to_overwrite(&request->baseline, request->output);
	refuse_to_overwrite(&request->input.recordings, request->output);
}

static int compare_as_graph(struct request *request)
{
	struct export *export = &request->export;
	struct comparison comparison;
	struct baseline baseline;
	enum weight_unit unit;

	request->input.options.symbols.inlines |= !request->inlines_given;
	comparison_load(&comparison, &request->input, &request->baseline);
	export->profile = comparison.after;
	export->event = request->input.blame ? event_with_waits(comparison.after) :
					       next_wanted_event(comparison.after, NULL);
	baseline = (struct baseline){
		comparison.before, comparison_match(&comparison, export->event, &unit), &comparison.aliases,
	};
	comparison_check_chains(&comparison, baseline.event, export->event);
	baseline.scaled = request->by_shares || !unit;
	export->tree.baseline = &baseline;
	export->title = export->title ?: intern_printf("From %s to %s%s", comparison.before->label,
						       comparison.after->label, baseline.scaled ? ", by shares" : "");
	graph_find_focus(export);
	graph_check_hidden(export);
	write_export(export, request->write, request->output);
	comparison_finish(&comparison);
	if (request->output)
		pr_note("wrote %s", request->output);
	return EXIT_SUCCESS;
}

static int diff_main(int argc, char **argv)
{
	struct request request = { .listing = { stdout, .most_rows = isatty(STDOUT_FILENO) ? TERMINAL_ROWS : 0 } };

	parse_options(&request, argc, argv);
	if (request.write)
		return compare_as_graph(&request);
	if (!request.layout.count)
		exit_if_failed(table_layout_parse(&request.layout, "file,function"));
	table_layout_needs(&request.layout, &request.input.options);
	request.input.needs_cgroups = table_layout_has(&request.layout, COLUMN_CGROUP);
	return compare_as_tables(&request.input, &request.baseline, &request.listing, &request.layout);
}

DEFINE_COMMAND(diff, "show what has changed between two recordings", diff_main);
