// SPDX-License-Identifier: GPL-2.0-only
/* The command line of `pmutap record`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bpf/expression.h"
#include "commands/command.h"
#include "commands/help.h"
#include "commands/perf_options.h"
#include "commands/sampling_options.h"
#include "commands/target_options.h"
#include "record/recorder.h"

#define MAX_COMPRESSION	22

enum {
	OPT_DURATION = OPT_SAMPLING_END,
	OPT_PAUSED,
	OPT_OVERWRITE,
	OPT_SWITCH_OUTPUT,
	OPT_SWITCH_MAX_FILES,
	OPT_BUILDID_ALL,
	OPT_NO_STATUS,
	OPT_FILTER,
	OPT_BPF,
	OPT_AGGREGATE,
	OPT_SWITCH_EVENTS,
};

static const char short_options[] = "+" TARGET_SHORT_OPTIONS SAMPLING_SHORT_OPTIONS "o:k:D:z::NPTqh";

static const struct option own_options[] = {
	{ "filter", required_argument, NULL, OPT_FILTER },
	{ "bpf", required_argument, NULL, OPT_BPF },
	{ "aggregate", optional_argument, NULL, OPT_AGGREGATE },
	{ "output", required_argument, NULL, 'o' },
	{ "duration", required_argument, NULL, OPT_DURATION },
	{ "paused", no_argument, NULL, OPT_PAUSED },
	{ "overwrite", no_argument, NULL, OPT_OVERWRITE },
	{ "flight-recorder", no_argument, NULL, OPT_OVERWRITE },
	{ "switch-output", optional_argument, NULL, OPT_SWITCH_OUTPUT },
	{ "switch-max-files", required_argument, NULL, OPT_SWITCH_MAX_FILES },
	{ "no-buildid-cache", no_argument, NULL, 'N' },
	{ "buildid-all", no_argument, NULL, OPT_BUILDID_ALL },
	{ "clockid", required_argument, NULL, 'k' },
	{ "delay", required_argument, NULL, 'D' },
	{ "compression-level", optional_argument, NULL, 'z' },
	{ "switch-events", no_argument, NULL, OPT_SWITCH_EVENTS },
	/* perf's requests for fields that every sample has here. */
	{ "period", no_argument, NULL, 'P' },
	{ "timestamp", no_argument, NULL, 'T' },
	{ "sample-cpu", no_argument, NULL, 'T' },
	{ "no-status", no_argument, NULL, OPT_NO_STATUS },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static const char help[] =
	"Examples:\n"
	"  pmutap record -g -- make                 a command, with call chains\n"
	"  pmutap record -p 1234 --duration 10s     a running process\n"
	"  pmutap record -e wall-clock -g -p 1234   where its threads run and wait\n"
	"  pmutap record -e 'sched:*' -a            every hit of these tracepoints\n"
	"  pmutap record -a --background --switch-output=1h --switch-max-files 24\n"
	"\n"
	"Usage: pmutap record [OPTION...] [-- COMMAND...]\n"
	"\n"
	"What to observe, if not COMMAND:\n"
	TARGET_HELP
	"\n"
	"How to sample:\n"
	SAMPLING_HELP
	"      --switch-events     record each context switch too\n"
	"  -k, --clockid CLOCK     monotonic (default), monotonic_raw, realtime, boottime or tai\n"
	"\n"
	"In the kernel, with BPF:\n"
	"      --filter EXPR       keep samples by pid, tid, comm, cgroup, cpu, user or kernel,\n"
	"                          as in 'comm ~ \"nginx*\" && user && cpu < 4'\n"
	"      --bpf FILE[:NAME]   keep those for which your own program does not return 0\n"
	"      --aggregate[=N]     count up to N stacks (65536), and write each just once\n"
	"\n"
	"When, and where to:\n"
	"  -o, --output FILE       perf.data by default; - for standard output\n"
	"  -z, --compression-level[=N]\n"
	"                          compress it with zstd, at level 1 or N\n"
	"  -D, --delay MS          start sampling after so long; or 2s and so on\n"
	"      --duration TIME     stop after this long, and end COMMAND\n"
	"      --paused            start stopped; SIGUSR1 starts and stops any recording\n"
	"      --overwrite         a flight recorder: SIGUSR2 writes the newest samples\n"
	"      --switch-output[=TIME|SIZE]\n"
	"                          a new file on SIGUSR2, and after 10m, 100M and so on\n"
	"      --switch-max-files N\n"
	"                          keep only the newest N of those files\n"
	"  -N, --no-buildid-cache  copy no binaries to ~/.debug\n"
	"      --buildid-all       with -a or -C, copy them all, not just containers'\n"
	"      --no-status         no live line on the terminal\n"
	"  -q, --quiet             no live line and no closing line\n";

/* As in perf, 10m is a time and 10M a size. */
static void choose_rotation(struct record_options *options, const char *text)
{
	options->rotate = true;
	if (!text || !strcmp(text, "signal"))
		return;
	if (strpbrk(text, "BKMG"))
		options->rotate_size = option_size("--switch-output", text);
	else
		options->rotate_time = option_duration("--switch-output", text);
	if (!options->rotate_size && options->rotate_time < 10 * NSEC_PER_MSEC)
		die_usage("--switch-output wants a size, or 10ms at least, not '%s'", text);
}

static clockid_t option_clock(const char *text)
{
	static const struct {
		const char *name, *alias;
		clockid_t id;
	} clocks[] = {
		{ "monotonic", "mono", CLOCK_MONOTONIC }, { "monotonic_raw", "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", "real", CLOCK_REALTIME }, { "boottime", "boot", CLOCK_BOOTTIME },
		{ "tai", "tai", CLOCK_TAI },
	};
	const char *name = strncasecmp(text, "CLOCK_", strlen("CLOCK_")) ? text : text + strlen("CLOCK_");

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		if (!strcasecmp(name, clocks[i].name) || !strcasecmp(name, clocks[i].alias) ||
		    !strcmp(text, intern_printf("%d", clocks[i].id)))
			return clocks[i].id;
	die_usage("-k wants monotonic, monotonic_raw, realtime, boottime or tai, not '%s'", text);
}

static void take_option(struct record_options *options, int option, const char *arg)
{
	switch (option) {
	case 'o':
		options->path = arg;
		break;
	case OPT_FILTER:
		if (options->bpf.filter)
			die_usage("give --filter once, and join the conditions with && or ||");
		options->bpf.filter = arg;
		break;
	case OPT_BPF:
		options->bpf.object = arg;
		break;
	case OPT_AGGREGATE:
		options->bpf.stacks = !arg ? AGGREGATE_DEFAULT_STACKS :
				      option_number("--aggregate", arg, 1, AGGREGATE_MAX_STACKS);
		/* No sample arrives before the end, so the live line would stand still. */
		options->no_status = true;
		break;
	case OPT_DURATION:
		options->duration = option_duration("--duration", arg) ?: 1;
		break;
	case 'k':
		options->sampling.clock = option_clock(arg);
		options->sampling.clock_given = true;
		break;
	case 'D':
		/* As in perf, -1 waits to be told. */
		options->delay = strcmp(arg, "-1") ? option_milliseconds("-D", arg) : 0;
		options->sampling.paused = options->delay || !strcmp(arg, "-1");
		break;
	case 'z':
		options->compression = arg ? option_number("-z", arg + (*arg == '='), 0, MAX_COMPRESSION) : 1;
		break;
	case OPT_SWITCH_EVENTS:
		options->sampling.switches = true;
		break;
	case 'P':
	case 'T':
		break;
	case OPT_PAUSED:
		options->sampling.paused = true;
		break;
	case OPT_OVERWRITE:
		options->sampling.overwrite = true;
		break;
	case OPT_SWITCH_OUTPUT:
		choose_rotation(options, arg);
		break;
	case OPT_SWITCH_MAX_FILES:
		options->max_files = option_number("--switch-max-files", arg, 1, 1000000);
		break;
	case 'N':
		options->cache = CACHE_NOTHING;
		break;
	case OPT_BUILDID_ALL:
		options->cache = CACHE_EVERYTHING;
		break;
	case 'q':
		options->quiet = true;
		options->no_status = true;
		break;
	case OPT_NO_STATUS:
		options->no_status = true;
		break;
	default:
		help_or_refuse(option, "pmutap record", help);
	}
}

/* getopt takes an optional value only after "=", and we would try to run it as the command. */
static void check_detached_value(char **argv)
{
	const char *option = argv[optind - 1], *value = argv[optind] ?: "";
	size_t digits = strspn(value, "0123456789.");

	if ((!strcmp(option, "-z") || !strcmp(option, "--compression-level")) && digits && !value[digits])
		die_usage("write -z%s or --compression-level=%s, without a space", value, value);
	if ((!strcmp(option, "--aggregate") || !strcmp(option, "--switch-output")) && digits &&
	    !value[digits + strspn(value + digits, "BKMGmshd")])
		die_usage("write %s=%s, with the equals sign", option, value);
}

/* Our --filter chooses by the task, and perf's by a tracepoint's own fields. */
static void check_filter(const struct record_options *options)
{
	const struct spec_list *events = &options->sampling.events;
	const char *filter = options->bpf.filter;
	struct expression expression;

	if (!filter || expression_parse(&expression, filter) || !expression.unknown_field)
		return;
	for (size_t i = 0; i < events->count; i++)
		if (events->specs[i].tracepoint)
			refer_value_to_perf("filter", intern_printf("--filter on a tracepoint's field, such as %.*s",
								    (int)expression.error_at.length,
								    filter + expression.error_at.start));
}

static void check_output(const struct record_options *options)
{
	bool several = options->rotate || options->sampling.overwrite;
	bool to_stdout = !strcmp(options->path, "-");
	struct stat st;

	if (to_stdout && isatty(STDOUT_FILENO))
		die_usage("-o - writes binary data; pipe it, as in `| pmutap report -i -`");
	if (several && (to_stdout || (!stat(options->path, &st) && !S_ISREG(st.st_mode))))
		die_usage("--switch-output and --overwrite write several files; name one with -o");
	if (options->max_files && !several)
		die_usage("--switch-max-files is for --switch-output or --overwrite");
	if (options->bpf.stacks && (options->rotate_size || options->sampling.overwrite))
		die_usage("--aggregate writes its stacks as a file ends; use --switch-output=TIME");
	if (options->bpf.stacks && (options->sampling.cgroups || sampling_clock(&options->sampling) != CLOCK_MONOTONIC))
		die_usage("--aggregate keeps no cgroups, and has only the monotonic clock; leave out --all-cgroups and -k");
	if (options->rotate_size && options->sampling.overwrite)
		die_usage("the size of a flight recorder's files is that of its rings; set it with -m");
}

static int record_main(int argc, char **argv)
{
	struct option *long_options = join_options(own_options, target_options, sampling_options);
	struct record_options options = {
		.argv = argv,
		.path = "perf.data",
		.cache = CACHE_UNREACHABLE,
	};
	int option;

	while ((option = next_option(argc, argv, short_options, long_options)) != -1)
		if (!target_option(&options.target, option, optarg) &&
		    !sampling_option(&options.sampling, option, optarg))
			take_option(&options, option, optarg);
	free(long_options);
	check_detached_value(argv);
	target_finish(&options.target, argv + optind);
	sampling_check(&options.sampling);
	check_filter(&options);
	check_output(&options);
	options.sampling.long_lived = options.rotate || options.sampling.overwrite ||
				      (!options.target.command && !options.duration);
	options.sampling.describes_waits = true;
	options.sampling.keeps_tables = options.cache != CACHE_NOTHING;
	/* A whole machine maps gigabytes, most of which are never hit. */
	if (options.cache == CACHE_UNREACHABLE && !options.target.whole_cpus)
		options.cache = CACHE_EVERYTHING;
	return record(&options);
}

DEFINE_COMMAND(record, "sample a command, a process or the machine into perf.data", record_main);
