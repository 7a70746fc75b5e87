// SPDX-License-Identifier: GPL-2.0-only
/* pmutap export: a recording as a flame graph, or in another tool's format. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/load.h"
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
	OPT_FORMAT = OPT_FIRST_FREE,
	OPT_TITLE,
	OPT_THREADS,
	OPT_SAMPLES,
	OPT_BLAME,
};

static const struct option options[] = {
	{ "format", required_argument, NULL, OPT_FORMAT },
	{ "output", required_argument, NULL, 'o' },
	{ "title", required_argument, NULL, OPT_TITLE },
	{ "threads", no_argument, NULL, OPT_THREADS },
	{ "samples", no_argument, NULL, OPT_SAMPLES },
	{ "blame", no_argument, NULL, OPT_BLAME },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static const char help[] =
	"Examples:\n"
	"  pmutap export -o flame.svg                   a flame graph, for a browser\n"
	"  pmutap export --state blocked -o waits.svg   only the waits (wall-clock)\n"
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
	"      --title TEXT       the heading (the recorded command line)\n"
	"      --threads          keep threads of the same name apart\n"
	"      --samples          weigh each sample as one, not by its period\n"
	BLAME_HELP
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
	case OPT_TITLE:
		request->export.title = argument;
		break;
	case OPT_THREADS:
		request->export.tree.threads = true;
		break;
	case OPT_SAMPLES:
		request->export.tree.count_samples = true;
		break;
	case OPT_BLAME:
		input_blame(&request->input);
		break;
	case 'h':
		printf("%s%s", help, input_help);
		exit(EXIT_SUCCESS);
	default:
		input_option(&request->input, option, argument);
	}
}

static void refuse_to_overwrite(const char *input, const char *output)
{
	struct stat in, out;

	if (strcmp(input, "-") ? stat(input, &in) : fstat(STDIN_FILENO, &in))
		return;
	if (S_ISREG(in.st_mode) && !stat(output, &out) && in.st_dev == out.st_dev &&
	    in.st_ino == out.st_ino)
		die_usage("%s is the recording itself; give -o another name", output);
}

static void parse_options(struct request *request, int argc, char **argv)
{
	int option;

	while ((option = input_getopt(argc, argv, "o:h", options)) >= 0)
		take_option(request, option, optarg);
	input_operands(&request->input, argc - optind, argv + optind);
	if (!request->format)
		request->format = format_of_path(request->output);
	if (!request->output && isatty(STDOUT_FILENO))
		request->output = request->format->file;
	if (request->output && !strcmp(request->output, "-"))
		request->output = NULL;
	for (size_t i = 0; request->output && i < request->input.recordings.count; i++)
		refuse_to_overwrite(request->input.recordings.paths[i], request->output);
	request->input.options.symbols.lines = request->format->write == export_pprof;
	request->input.options.history |= request->format->in_time_order;
	if (request->input.blame && request->export.tree.count_samples)
		die_usage("--blame divides a sample among its causes, so it does not go with --samples");
}

static void write_output(struct request *request)
{
	const char *name = request->output ?: "standard output";
	FILE *out = request->output ? fopen(request->output, "we") : stdout;

	if (!out)
		die("cannot create %s: %s", name, strerror(errno));
	request->export.out = out;
	exit_if_failed(request->format->write(&request->export));
	if (fflush(out) || ferror(out) || (request->output && fclose(out)))
		die("cannot write %s: %s", name, strerror(errno));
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
	write_output(&request);
	advise(export->profile, export->event);
	if (request.output)
		pr_note("wrote %s", request.output);
	profile_free(export->profile);
	return EXIT_SUCCESS;
}

DEFINE_COMMAND(export, "write a flame graph, or another tool's format", export_main);
