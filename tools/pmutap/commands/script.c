// SPDX-License-Identifier: GPL-2.0-only
/* pmutap script: every sample as text, for scripts and for other tools. */
#include <stdlib.h>

#include "commands/command.h"
#include "commands/load.h"
#include "commands/option.h"
#include "commands/perf_options.h"
#include "output/advice.h"
#include "script/printer.h"

struct request {
	struct input input;
	struct printer printer;
	struct sample_consumer consumer;
	const char *foreign_field;
	bool with_header, only_header;
};

enum {
	OPT_NS = OPT_FIRST_FREE,
	OPT_RELTIME,
	OPT_DELTATIME,
	OPT_MAX_STACK,
	OPT_SWITCHES,
	OPT_HEADER,
	OPT_HEADER_ONLY,
};

static const struct option options[] = {
	{ "fields", required_argument, NULL, 'F' },
	{ "hide-call-graph", no_argument, NULL, 'G' },
	{ "max-stack", required_argument, NULL, OPT_MAX_STACK },
	{ "ns", no_argument, NULL, OPT_NS },
	{ "reltime", no_argument, NULL, OPT_RELTIME },
	{ "deltatime", no_argument, NULL, OPT_DELTATIME },
	{ "show-switch-events", no_argument, NULL, OPT_SWITCHES },
	{ "header", no_argument, NULL, OPT_HEADER },
	{ "header-only", no_argument, NULL, OPT_HEADER_ONLY },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static const char help[] =
	"Examples:\n"
	"  pmutap script | stackcollapse-perf.pl | flamegraph.pl >flame.svg\n"
	"  pmutap script -F +pid >profile.txt      for speedscope\n"
	"  pmutap script -F time,event,trace       the fields of tracepoints\n"
	"\n"
	"Usage: pmutap script [OPTION...] [RECORDING...]\n"
	"\n"
	"  -F, --fields FIELD,... which to print, or +FIELD and -FIELD to change the usual ones:\n"
	"                         comm, pid, tid, cpu, time, period, event, trace, addr, state,\n"
	"                         cgroup, ip, sym, symoff, dso, srcline. After hw:, sw: or\n"
	"                         trace: they are for that kind of event\n"
	"  -G, --hide-call-graph  one line for each sample\n"
	"      --max-stack N      only the innermost N frames\n"
	"      --ns               times in nanoseconds\n"
	"      --reltime          times from the first sample\n"
	"      --deltatime        times from the sample before\n"
	"      --show-switch-events  also what `record --switch-events` has kept\n"
	"      --header           first say where, when and how it was recorded\n"
	"      --header-only      only that\n"
	"\n";

static void take_option(struct request *request, int option, const char *argument)
{
	struct printer *printer = &request->printer;

	if (option == 'F')
		exit_if_failed(field_choice_parse(&printer->choice, argument, &request->foreign_field));
	else if (option == 'G')
		printer->hides_chains = true;
	else if (option == OPT_MAX_STACK)
		printer->max_stack = option_number("--max-stack", argument, 1, INT32_MAX);
	else if (option == OPT_NS)
		printer->nanoseconds = true;
	else if (option == OPT_RELTIME || option == OPT_DELTATIME)
		printer->times = option == OPT_RELTIME ? TIMES_RELATIVE : TIMES_DELTA;
	else if (option == OPT_SWITCHES)
		request->consumer.on_switch = printer_switch;
	else if (option == OPT_HEADER)
		request->with_header = true;
	else if (option == OPT_HEADER_ONLY)
		request->only_header = true;
	else if (option == 'h')
		show_input_help(help);
	else
		input_option(&request->input, option, argument);
}

static int script_main(int argc, char **argv)
{
	struct request request = {
		.input = { .options.symbols.inlines = true, .consumer = &request.consumer, .on_stream = printer_attach },
		.printer.out = stdout,
		.consumer = { printer_sample, &request.printer },
	};
	struct input *input = &request.input;
	struct profile *profile;
	int option;

	while ((option = input_getopt(argc, argv, "F:Gh", options)) >= 0)
		take_option(&request, option, optarg);
	input_operands(input, argc - optind, argv + optind);
	if (request.foreign_field)
		die_usage("pmutap lacks perf's field %s; perf reads the same file%s:\nperf script -i %s -F +%s",
			  request.foreign_field, one_file_at_a_time(input->recordings.count),
			  shell_word(input->recordings.paths[0]), request.foreign_field);
	if (request.with_header || request.only_header)
		show_headers(&input->recordings, !request.only_header);
	if (request.only_header)
		return EXIT_SUCCESS;

	input->options.symbols.lines = field_choice_names(&request.printer.choice, FIELD_SRCLINE);
	input->may_be_empty = request.consumer.on_switch;
	profile = load_profile(input, &input->recordings);
	fflush(stdout);
	advise(profile, NULL);
	printer_free(&request.printer);
	profile_free(profile);
	return ferror(stdout) ? fail("cannot write all the samples to standard output") : EXIT_SUCCESS;
}

DEFINE_COMMAND(script, "print every sample, as perf script does", script_main);
