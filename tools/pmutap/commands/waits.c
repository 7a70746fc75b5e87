// SPDX-License-Identifier: GPL-2.0-only
/* pmutap waits: who waited, when, on what and for whom. */
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "commands/listing_options.h"
#include "commands/load.h"
#include "output/advice.h"
#include "output/wait_list.h"

#define DEFAULT_ROWS	10

struct request {
	struct input input;
	struct listing listing;
	const char *only;
	bool stacks;
};

enum {
	OPT_BY = OPT_AFTER_LISTING,
};

static const struct option options[] = {
	{ "by", required_argument, NULL, OPT_BY },
	{ "call-graph", no_argument, NULL, 'g' },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static const char help[] =
	"Examples:\n"
	"  pmutap waits                      after `pmutap record -g -e wall-clock`\n"
	"  pmutap waits -g --limit 1         the longest, with its stack and its waker's\n"
	"  pmutap waits --times realtime     with times to look up in a log\n"
	"  pmutap waits --by lock -c worker  what the threads of that name wait on\n"
	"\n"
	"Usage: pmutap waits [OPTION...] [RECORDING...]\n"
	"\n"
	"Every wait of a sampling period or more is there. Shorter ones are sampled; the\n"
	"sums allow for that.\n"
	"\n"
	"      --by TABLE         only one of the tables: length, place or lock\n"
	"  -g, --call-graph       show both stacks of each of the longest waits\n"
	"      --limit N          show N rows of each table (10); 0 for all\n"
	LISTING_HELP
	"\n";

static void parse_options(struct request *request, int argc, char **argv)
{
	int option;

	while ((option = listing_getopt(argc, argv, "gh", options)) >= 0) {
		if (option == OPT_BY) {
			request->only = optarg;
			if (strcmp(optarg, "length") && strcmp(optarg, "place") && strcmp(optarg, "lock"))
				die_usage("--by wants length, place or lock, not '%s'", optarg);
		} else if (option == 'g') {
			request->stacks = true;
		} else if (option == 'h') {
			show_input_help(help);
		} else if (!listing_option(&request->listing, option, optarg)) {
			input_option(&request->input, option, optarg);
		}
	}
	input_operands(&request->input, argc - optind, argv + optind);
	if (request->stacks && request->listing.separator)
		die_usage("-g prints stacks between the rows, so it does not go with -t");
	request->input.options.history = true;
	request->input.needs_waits = true;
	request->input.needs_date = request->listing.times == TIME_DATE;
}

static bool starts_table(const struct request *request, const char *table)
{
	return (!request->only || !strcmp(request->only, table)) && putchar('\n');
}

static int waits_main(int argc, char **argv)
{
	struct request request = {
		.listing = { .out = stdout, .most_rows = DEFAULT_ROWS, .times = TIME_RELATIVE },
	};
	const struct listing *listing = &request.listing;
	const struct event *event;
	struct profile *profile;

	parse_options(&request, argc, argv);
	profile = load_profile(&request.input, &request.input.recordings);
	event = event_with_waits(profile);
	if (event->weight == event->state_weight[PMUTAP_THREAD_RUNNING])
		die("the selected samples are all of running threads; widen the filters, or record with a higher -F or a shorter --min-wait");
	list_summary(listing, "", event);
	if (starts_table(&request, "length"))
		list_longest_waits(listing, profile, event, request.stacks);
	if (starts_table(&request, "place"))
		list_summed_waits(listing, profile, event, WAITS_BY_PLACE);
	if (starts_table(&request, "lock"))
		list_summed_waits(listing, profile, event, WAITS_BY_LOCK);
	fflush(stdout);
	advise(profile, event);
	profile_free(profile);
	if (ferror(stdout))
		die("cannot write all the waits to standard output");
	return EXIT_SUCCESS;
}

DEFINE_COMMAND(waits, "list who waited, when, on what and for whom", waits_main);
