// SPDX-License-Identifier: GPL-2.0-only
/* pmutap export: a recording as a flame graph, or in another tool's format. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/graph_options.h"
#include "commands/load.h"
#include "commands/option.h"
#include "commands/save.h"
#include "output/advice.h"
#include "output/export.h"
#include "output/gaps.h"

struct format {
	const char *name;
	int (*write)(const struct export *export);
	const char *file;	/* used in place of a terminal; NULL if it reads well there */
	const char *suffixes[3];
	bool in_time_order;
};

static const struct format formats[] = {
	{ "folded", export_folded, NULL, { ".folded", ".txt" } },
	{ "svg", export_svg, "flamegraph.svg", { ".svg" } },
	{ "pprof", export_pprof, "profile.pb.gz", { ".pb.gz", ".pprof" } },
	{ "firefox", export_firefox, "profile.firefox.json", { ".firefox.json" }, true },
	{ "speedscope", export_speedscope, "profile.speedscope.json", { ".json" }, true },
};

struct request {
	struct input input;
	struct export export;
	const struct format *format;
	const char *output;
};

enum {
	OPT_FORMAT = OPT_AFTER_GRAPH,
	OPT_SAMPLES,
	OPT_BLAME,
};

static const struct option options[] = {
	{ "format", required_argument, NULL, OPT_FORMAT },
	{ "output", required_argument, NULL, 'o' },
	{ "samples", no_argument, NULL, OPT_SAMPLES },
	{ "blame", no_argument, NULL, OPT_BLAME },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static const char help[] =
	"Examples:\n"
	"  pmutap export -o flame.svg                   a flame graph, for a browser\n"
	"  pmutap export --state blocked -o waits.svg   only the waits (wall-clock)\n"
	"  pmutap export --reverse -o hot.svg           the innermost frames, and their callers\n"
	"  pmutap export --format pprof -o cpu.pb.gz    for `go tool pprof`\n"
	"  pmutap export --format firefox               a timeline, for the Firefox Profiler\n"
	"  pmutap export --format folded | grep malloc\n"
	"\n"
	"Usage: pmutap export [--format FORMAT] [-o FILE] [OPTION...] [RECORDING...]\n"
	"\n"
	"      --format FORMAT    folded, svg, pprof, speedscope or firefox; by default,\n"
	"                         what the name of the output ends in\n"
	"  -o, --output FILE      where to write (standard output; a file that is then\n"
	"                         named, if that is a terminal)\n"
	"      --samples          weigh each sample as one, not by its period\n"
	BLAME_HELP
	GRAPH_HELP
	"\n";

static const struct format *format_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcmp(name, formats[i].name))
			return &formats[i];
	die_usage("--format wants folded, svg, pprof, speedscope or firefox, not '%s'", name);
}

static const struct format *format_of_path(const char *path)
{
	for (size_t i = 0; path && i < ARRAY_SIZE(formats); i++)
		for (const char * const *suffix = formats[i].suffixes; *suffix; suffix++)
			if (strlen(path) >= strlen(*suffix) &&
			    !strcasecmp(path + strlen(path) - strlen(*suffix), *suffix))
				return &formats[i];
	die_usage("say what to write: --format folded, svg, pprof, speedscope or firefox");
}

static void take_option(struct request *request, int option, const char *argument)
{
	switch (option) {
	case OPT_FORMAT:
		request->format = format_named(argument);
		break;
	case 'o':
		request->output = argument;
		break;
	case OPT_SAMPLES:
		request->export.tree.count_samples = true;
		break;
	case OPT_BLAME:
		input_blame(&request->input);
		break;
	case 'h':
		show_input_help(help);
	default:
		if (!graph_option(&request->export, option, argument))
			input_option(&request->input, option, argument);
	}
}

static void parse_options(struct request *request, int argc, char **argv)
{
	struct option *all = join_options(options, graph_options, NULL);
	int option;

	while ((option = input_getopt(argc, argv, "o:h", all)) >= 0)
		take_option(request, option, optarg);
	free(all);
	input_operands(&request->input, argc - optind, argv + optind);
	if (!request->format)
		request->format = format_of_path(request->output);
	if (!request->output && isatty(STDOUT_FILENO))
		request->output = request->format->file;
	if (request->output && !strcmp(request->output, "-"))
		request->output = NULL;
	refuse_to_overwrite(&request->input.recordings, request->output);
	graph_check(&request->export, request->format->write);
	request->input.options.symbols.lines = request->format->write == export_pprof;
	request->input.options.history |= request->format->in_time_order;
	if (request->input.blame && request->export.tree.count_samples)
		die_usage("--blame divides a sample among its causes, so it does not go with --samples");
}

static int export_main(int argc, char **argv)
{
	struct request request = { .input.options.symbols.inlines = true };
	struct export *export = &request.export;
	const struct event *other;

	parse_options(&request, argc, argv);
	export->profile = load_profile(&request.input, &request.input.recordings);
	export->event = request.input.blame ? event_with_waits(export->profile) :
					      next_wanted_event(export->profile, NULL);
	export->title = export->title ?: export->profile->stream.command ?: export->event->name;
	export->title = intern_printf("%s%s", export->title,
				      gaps_brief(&export->profile->stream, export->event));
	other = next_wanted_event(export->profile, export->event);
	if (other && !request.input.blame)
		pr_note("exporting %s; choose another event, such as %s, with -e",
			export->event->name, other->name);
	if (export->tree.count_samples && export->event->summed)
		pr_warning("the recording is aggregated, so --samples weighs each of its stacks as one; leave that out");
	export->date = export->profile->stream.date;
	export->duration = export->profile->stream.duration;
	graph_find_focus(export);
	graph_check_hidden(export);
	write_export(export, request.format->write, request.output);
	advise(export->profile, export->event);
	if (request.output)
		pr_note("wrote %s", request.output);
	profile_free(export->profile);
	return EXIT_SUCCESS;
}

DEFINE_COMMAND(export, "write a flame graph, or another tool's format", export_main);
