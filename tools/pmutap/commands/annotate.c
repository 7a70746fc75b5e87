// SPDX-License-Identifier: GPL-2.0-only
/* pmutap annotate: from a hot function to its hot lines and instructions. */
#include <stdlib.h>
#include <string.h>

#include "annotate/print.h"
#include "commands/command.h"
#include "commands/load.h"
#include "commands/option.h"
#include "output/advice.h"
#include "output/focus.h"
#include "output/units.h"

#define DEFAULT_FUNCTIONS	3

struct request {
	struct input input;
	struct annotation_style style;
	const char *symbol;
	size_t most;
	double least_percent;
	size_t tried;		/* functions, of which some may not be shown */
};

enum {
	OPT_LIMIT = OPT_FIRST_FREE,
	OPT_PERCENT_LIMIT,
	OPT_CONTEXT,
	OPT_NO_SOURCE,
	OPT_NO_ASM,
	OPT_PREFIX,
	OPT_PREFIX_STRIP,
};

static const struct option options[] = {
	{ "symbol", required_argument, NULL, 's' },
	{ "limit", required_argument, NULL, OPT_LIMIT },
	{ "percent-limit", required_argument, NULL, OPT_PERCENT_LIMIT },
	{ "context", required_argument, NULL, OPT_CONTEXT },
	{ "no-source", no_argument, NULL, OPT_NO_SOURCE },
	{ "no-asm", no_argument, NULL, OPT_NO_ASM },
	{ "disassembler-style", required_argument, NULL, 'M' },
	{ "show-nr-samples", no_argument, NULL, 'n' },
	{ "full-paths", no_argument, NULL, 'P' },
	{ "prefix", required_argument, NULL, OPT_PREFIX },
	{ "prefix-strip", required_argument, NULL, OPT_PREFIX_STRIP },
	/* perf's ways to ask for what is always there. */
	{ "source", no_argument, NULL, 'l' },
	{ "print-line", no_argument, NULL, 'l' },
	{ "stdio", no_argument, NULL, 'l' },
	{ "stdio2", no_argument, NULL, 'l' },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static const char help[] =
	"Examples:\n"
	"  pmutap annotate                      the three hottest functions in perf.data\n"
	"  pmutap annotate parse --context 5    only the hot parts of one\n"
	"  pmutap annotate -k vmlinux do_exit   a function of the kernel\n"
	"\n"
	"Usage: pmutap annotate [OPTION...] [SYMBOL]\n"
	"\n"
	"Shares are of the function's own Self and Total. > marks the target of a jump,\n"
	"and ^ or v a jump's direction.\n"
	"\n"
	"  -s, --symbol SYMBOL    the function; a part of its name will do\n"
	"      --limit N          without one, the hottest N (3); 0 for all\n"
	"      --percent-limit P  or all that have P% or more\n"
	"      --context N        only N instructions around each that has samples\n"
	"      --no-source        only the instructions\n"
	"      --no-asm           only the source\n"
	"  -M, --disassembler-style STYLE  att or intel, for x86\n"
	"  -n, --show-nr-samples  add the number of samples\n"
	"  -P, --full-paths       of source files, among the instructions too\n"
	"      --prefix DIR       the sources are under DIR,\n"
	"      --prefix-strip N   without the first N parts of their paths\n"
	"\n";

static void take_option(struct request *request, int option, const char *argument)
{
	struct annotation_style *style = &request->style;

	switch (option) {
	case 's':
		if (request->symbol)
			die_usage("annotate takes one function; to name a recording, use -i");
		request->symbol = argument;
		break;
	case OPT_LIMIT:
		request->most = option_number("--limit", argument, 0, INT32_MAX) ?: SIZE_MAX;
		break;
	case OPT_PERCENT_LIMIT:
		request->least_percent = option_percent("--percent-limit", argument) / 1e4;
		request->most = request->most ?: SIZE_MAX;
		break;
	case OPT_CONTEXT:
		style->context = option_number("--context", argument, 0, INT32_MAX);
		break;
	case OPT_NO_SOURCE:
		style->hides_source = true;
		break;
	case OPT_NO_ASM:
		style->hides_code = true;
		break;
	case 'M':
		style->intel_syntax = !strcmp(argument, "intel");
		if (!style->intel_syntax && strcmp(argument, "att"))
			die_usage("-M wants att or intel, not '%s'", argument);
		break;
	case 'n':
		style->show_samples = true;
		break;
	case 'P':
		style->full_paths = true;
		break;
	case OPT_PREFIX:
		style->sources.prefix = argument;
		break;
	case OPT_PREFIX_STRIP:
		style->sources.strip = option_number("--prefix-strip", argument, 0, INT32_MAX);
		break;
	case 'l':
		break;
	case 'h':
		show_input_help(help);
	default:
		input_option(&request->input, option, argument);
	}
}

static void parse_options(struct request *request, int argc, char **argv)
{
	struct symbol_options *symbols = &request->input.options.symbols;
	int option;

	while ((option = input_getopt(argc, argv, "s:M:nPlh", options)) >= 0)
		take_option(request, option, optarg);
	while (optind < argc)
		take_option(request, 's', argv[optind++]);
	if (request->symbol && !request->input.recordings.count && !recording_exists(DEFAULT_PATH) &&
	    recording_exists(request->symbol))
		die("there is no " DEFAULT_PATH ", and '%s' is taken for a function; to name a recording, use -i", request->symbol);
	input_operands(&request->input, 0, NULL);
	if (request->style.hides_source && request->style.hides_code)
		die_usage("--no-source and --no-asm together leave nothing; give one of them");
	if (request->style.sources.strip && !request->style.sources.prefix)
		die_usage("--prefix-strip goes with --prefix DIR");
	if (!request->most)
		request->most = request->symbol ? SIZE_MAX : DEFAULT_FUNCTIONS;
	/* Inlined code is shown inside the function that has it. */
	symbols->inlines = false;
	symbols->lines = true;
}

/* Returns how many could be shown. */
static size_t annotate_event(struct request *request, struct profile *profile, const struct event *event)
{
	struct function_list functions;
	size_t shown = 0;

	functions_gather(&functions, profile, event, request->symbol);
	for (size_t i = 0; i < functions.count && i < request->most; i++) {
		const struct hit *whole = &functions.all[i]->whole;

		if (!request->symbol && (!whole->weights.self ||
					 percent_of(whole->weights.self, event->weight) < request->least_percent))
			break;
		if (i)
			putchar('\n');
		request->tried++;
		shown += annotate_function(&request->style, functions.all[i], event);
	}
	functions_free(&functions);
	return shown;
}

static __noreturn void refuse_symbol(struct profile *profile, const struct event *event, const char *symbol)
{
	die("no sample is in a function '%s'%s; %s", symbol, focus_nearest(profile, event, symbol),
	    recording_exists(symbol) ? "to name a recording, use -i" :
	    "spell it as `pmutap report` does, and for an inlined one name its caller");
}

static int fail_with_nothing(const struct request *request)
{
	if (!request->tried && request->least_percent)
		return fail("no function has a Self of %g%% or more; lower --percent-limit", request->least_percent);
	if (!request->tried)
		return fail("there is nothing to show; name one of the functions that `pmutap report` lists");
	return fail("there is nothing to show, for the reason above; put that right, %sor name another function",
		    request->style.hides_code ? "leave out --no-asm, " : request->style.hides_source ? "leave out --no-source, " : "");
}

static int annotate_main(int argc, char **argv)
{
	struct request request = { .style = { stdout, .context = SIZE_MAX } };
	const struct event *event, *other;
	struct profile *profile;
	bool found = true;
	size_t shown;

	parse_options(&request, argc, argv);
	profile = load_profile(&request.input, &request.input.recordings);
	request.style.sources.recorded = profile->stream.machine.dsos.recorded;
	event = next_wanted_event(profile, NULL);
	other = next_wanted_event(profile, event);
	if (other)
		pr_note("annotating by %s; choose another event, such as %s, with -e", event->name, other->name);
	if (request.symbol)
		exit_if_failed(focus_find(profile, event, &request.symbol, &found));
	shown = found ? annotate_event(&request, profile, event) : 0;

	advise(profile, event);
	source_texts_free(&request.style.sources);
	if (!found)
		refuse_symbol(profile, event, request.symbol);
	profile_free(profile);
	if (ferror(stdout))
		die("cannot write the whole listing to standard output");
	return shown ? EXIT_SUCCESS : fail_with_nothing(&request);
}

DEFINE_COMMAND(annotate, "show a function's source and instructions, with their shares", annotate_main);
