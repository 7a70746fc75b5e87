// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/input.h"
#include "profile/reader.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/option.h"
#include "util/text.h"

#define DEFAULT_PATH	"perf.data"
#define READ_BUFFER	(256 * 1024)

static const struct option options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "event", required_argument, NULL, 'e' },
	{ "comms", required_argument, NULL, 'c' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "pid", required_argument, NULL, OPT_PID },
	{ "tid", required_argument, NULL, OPT_TID },
	{ "time", required_argument, NULL, OPT_TIME },
	{ "state", required_argument, NULL, OPT_STATE },
	{ "symfs", required_argument, NULL, OPT_SYMFS },
	{ "kallsyms", required_argument, NULL, OPT_KALLSYMS },
	{ "vmlinux", required_argument, NULL, 'k' },
	{ "inline", no_argument, NULL, OPT_INLINE },
	{ "no-inline", no_argument, NULL, OPT_NO_INLINE },
	{ "no-demangle", no_argument, NULL, OPT_NO_DEMANGLE },
};

const char input_help[] =
	"What to read:\n"
	"  -i, --input FILE       the recording (perf.data); - is standard input\n"
	"  -e, --event NAME       only this event\n"
	"  -c, --comms NAME,...   only threads with these names\n"
	"      --pid PID,...      only these processes\n"
	"      --tid TID,...      only these threads\n"
	"  -C, --cpu CPUS         only these CPUs, as in 0,2-5\n"
	"      --time FROM,UNTIL  only this span: +1.5,+3 from the first sample, 10%-20%,\n"
	"                         or seconds as `perf script` shows them\n"
	"      --state STATE,...  only running, runnable or blocked time (wall-clock)\n"
	"\n"
	"Symbols:\n"
	"      --symfs DIR        the recorded machine's files are under DIR\n"
	"      --kallsyms FILE    a copy of its /proc/kallsyms\n"
	"  -k, --vmlinux FILE     its kernel, with symbols\n"
	"      --[no-]inline      give inlined functions frames of their own\n"
	"      --no-demangle      leave C++ and Rust names as the linker has them\n";

int input_getopt(int argc, char **argv, const char *letters, const struct option *own)
{
	struct option *all;
	size_t count = 0;
	int option;

	while (own[count].name)
		count++;
	all = xcalloc(ARRAY_SIZE(options) + count + 1, sizeof(*all));
	memcpy(mempcpy(all, options, sizeof(options)), own, count * sizeof(*own));
	option = getopt_long(argc, argv, intern_printf("i:e:c:C:k:%s", letters), all, NULL);
	free(all);
	return option;
}

static void add_id(struct dict *set, const char *option, const char *text)
{
	int id = option_number(option, text, 0, INT32_MAX);

	dict_get(set, &id, sizeof(id), NULL);
}

static unsigned int parse_state(const char *text)
{
	for (int state = PMUTAP_THREAD_RUNNING; state < NR_STATES; state++)
		if (!strcmp(text, state_name(state)))
			return state;
	if (!strcmp(text, "waiting"))
		return PMUTAP_THREAD_RUNNABLE;
	die_usage("--state wants running, runnable (waiting for a CPU) or blocked, not '%s'", text);
}

static void add_to_filter(struct filter *filter, int option, const char *list)
{
	char *copy = xstrdup(list), *rest = copy, *item;

	while ((item = strsep(&rest, ","))) {
		if (option == OPT_PID)
			add_id(&filter->pids, "--pid", item);
		else if (option == OPT_TID)
			add_id(&filter->tids, "--tid", item);
		else if (option == OPT_STATE)
			filter->states |= 1U << parse_state(item);
		else
			dict_get(&filter->comms, item, strlen(item), NULL);
	}
	free(copy);
}

/* A double has too few digits for the nanoseconds of a clock that counts from 1970. */
static uint64_t parse_timestamp(const char *text)
{
	size_t whole = strspn(text, "0123456789");

	if (!whole || whole > 10 || text[whole] != '.' ||
	    text[whole + 1 + strspn(text + whole + 1, "0123456789")])
		return option_duration("--time", text);
	return strtoull(text, NULL, 10) * NSEC_PER_SEC +
	       (text[whole + 1] ? option_duration("--time", text + whole) : 0);
}

static struct time_bound parse_bound(const char *text)
{
	if (!*text)
		return (struct time_bound){ TIME_OPEN, 0 };
	if (strchr(text, '%'))
		return (struct time_bound){ TIME_SHARE, option_percent("--time", text) };
	if (*text == '+')
		return (struct time_bound){ TIME_RELATIVE, option_duration("--time", text + 1) };
	return (struct time_bound){ TIME_ABSOLUTE, parse_timestamp(text) };
}

static void parse_time(struct filter *filter, const char *text)
{
	char *from = xstrdup(text), *until = strpbrk(from, ",-");

	if (!until)
		die_usage("--time wants FROM,UNTIL, as in +1.5,+3 or 10%%-20%%, not '%s'", text);
	*until++ = '\0';
	filter->from = parse_bound(from);
	filter->until = parse_bound(until);
	if (filter->from.base == filter->until.base && filter->from.value > filter->until.value)
		die_usage("--time '%s' ends before it starts", text);
	free(from);
}

static const char *existing(const char *option, const char *path, bool directory)
{
	struct stat status;

	if (stat(path, &status) || access(path, R_OK))
		die("%s %s: %s", option, path, strerror(errno));
	if (directory ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode))
		die("%s wants a %s, which %s is not", option, directory ? "directory" : "file", path);
	return path;
}

void input_option(struct input *input, int option, const char *argument)
{
	struct symbol_options *symbols = &input->options.symbols;
	struct filter *filter = &input->options.filter;

	switch (option) {
	case 'i':
		input->path = argument;
		break;
	case 'e':
		input->event = argument;
		break;
	case 'c':
	case OPT_PID:
	case OPT_TID:
	case OPT_STATE:
		add_to_filter(filter, option, argument);
		break;
	case 'C':
		filter->cpus = option_cpus("--cpu", argument);
		break;
	case OPT_TIME:
		parse_time(filter, argument);
		break;
	case OPT_SYMFS:
		symbols->symfs = existing("--symfs", argument, true);
		break;
	case OPT_KALLSYMS:
		symbols->kallsyms = existing("--kallsyms", argument, false);
		break;
	case 'k':
		symbols->vmlinux = existing("--vmlinux", argument, false);
		break;
	case OPT_INLINE:
	case OPT_NO_INLINE:
		symbols->inlines = option == OPT_INLINE;
		break;
	case OPT_NO_DEMANGLE:
		symbols->mangled = true;
		break;
	default:
		die_usage("--help lists the options");
	}
}

void input_operands(struct input *input, int count, char **operands)
{
	if (count > !input->path)
		die_usage("unexpected argument '%s'; one recording is read, named with -i",
			  operands[count - 1]);
	if (!input->path)
		input->path = count ? operands[0] : DEFAULT_PATH;
}

static bool is_wanted(const struct input *input, const struct event *event)
{
	return !input->event || event_is_named(event, input->event);
}

const struct event *input_next_event(const struct input *input, const struct profile *profile,
				     const struct event *previous)
{
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct event *event = profile->events.events[i];

		if (!previous && event->samples && is_wanted(input, event))
			return event;
		if (event == previous)
			previous = NULL;
	}
	return NULL;
}

/* A filter on what the samples do not carry would silently drop them all. */
static void check_fields(const struct input *input, const struct event *event, const char *name)
{
	const struct filter *filter = &input->options.filter;
	uint64_t fields = event->attr.sample_type;

	if ((filter->cpus.count || input->options.by_cpu) && !(fields & PERF_SAMPLE_CPU))
		die("the samples in %s do not say which CPU took them; record with -a, -C or --sample-cpu",
		    name);
	if ((filter->from.base || filter->until.base) && !(fields & PERF_SAMPLE_TIME))
		die("the samples in %s have no times, so --time cannot select among them", name);
	if (filter->states & ~(1U << PMUTAP_THREAD_RUNNING) && !(fields & PERF_SAMPLE_WEIGHT))
		die("%s has only running time; record with -e wall-clock to see waits", name);
}

static void check_samples(const struct input *input, const struct profile *profile,
			  const char *name)
{
	const struct event *wanted = NULL;
	const char *names = "";

	for (size_t i = 0; i < profile->events.count; i++) {
		const struct event *event = profile->events.events[i];

		if (is_wanted(input, event) && (!wanted || (event->samples && !wanted->samples)))
			wanted = event;
		if (i < 16)
			names = intern_printf("%s%s%s", names, i ? ", " : "", event->name);
	}
	if (!profile->seen)
		die("%s has no samples; record for longer, at a higher rate (-F), or something that runs",
		    name);
	if (!wanted)
		die("%s has no event '%s', only %s", name, input->event, names);
	check_fields(input, wanted, name);
	if (profile->needs_span)
		die("%s does not say beforehand when it ends, so --time cannot be in percent; use +SECONDS, or save it to a file",
		    name);
	if (!wanted->samples)
		die("none of the %s samples in %s is selected; they span %.6f to %.6f, and `pmutap report --sort thread` lists their threads",
		    format_count(profile->seen).text, name, profile->span.first / 1e9,
		    profile->span.last / 1e9);
}

static FILE *open_recording(const char *path, struct stat *status)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;

	if (!file && errno == ENOENT)
		die("there is no %s; make one with `pmutap record`, or name another with -i", path);
	if (!file || fstat(fileno(file), status))
		die("cannot open %s: %s%s", path, strerror(errno),
		    errno == EACCES ? "; a recording belongs to the user who made it" : "");
	if (S_ISDIR(status->st_mode))
		die("%s is a directory; if `perf record --threads` made it, pipe `perf inject -i DIRECTORY -o -` to `-i -`",
		    path);
	if (isatty(fileno(file)))
		die("%s is a terminal; pipe a recording in, as from `pmutap record -o -`", path);
	return file;
}

/* @first is what an earlier reading of the same file gave, and is freed; or NULL. */
static struct profile *read_recording(const struct input *input, FILE *file, const char *name,
				      const struct stat *status, struct profile *first)
{
	struct profile *profile = profile_new(&input->options);

	if (S_ISREG(status->st_mode))
		profile->machine.dsos.recorded = status->st_mtime;
	if (first) {
		profile->span = first->span;
		profile->damage_told = true;
		profile_free(first);
	}
	if (!profile_read(profile, file, name))
		exit(EXIT_FAILURE);
	return profile;
}

struct profile *input_load(const struct input *input, const char *path)
{
	const char *name = strcmp(path, "-") ? path : "standard input";
	char *buffer = xmalloc(READ_BUFFER);
	struct stat status;
	FILE *file = open_recording(path, &status);
	struct profile *profile;
	off_t start;

	setvbuf(file, buffer, _IOFBF, READ_BUFFER);
	start = ftello(file);
	profile = read_recording(input, file, name, &status, NULL);
	if (profile->needs_span && start >= 0 && !fseeko(file, start, SEEK_SET))
		profile = read_recording(input, file, name, &status, profile);
	fclose(file);
	free(buffer);
	check_samples(input, profile, name);
	return profile;
}
